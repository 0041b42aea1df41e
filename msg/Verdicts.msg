# One verdict a rule. The header is the judged frame's own, or the present time when none came.
std_msgs/Header header
Verdict[] verdicts
