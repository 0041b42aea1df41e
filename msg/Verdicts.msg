# One verdict for each rule.
# The header is that of the judged frame, or has the current time if no frame came.
std_msgs/Header header
Verdict[] verdicts
