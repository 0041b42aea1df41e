#!/usr/bin/env bash
# Print the requirement for the newest CPU build of torch that pip's registries offer. Print nothing
# if there is none, if this computer has NVIDIA's driver, or if the given Python has torch already.
set -euo pipefail
python=$1

"$python" -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null && exit
"$python" -m pip show --quiet torch 2>/dev/null && exit

oldest=$(grep -oP '"torch>=\K[\d.]+' "$(dirname "$0")/../setup.py")
newest=$("$python" -m pip index versions torch | grep -oP '[\d.]+\+cpu\b' | sort -V | tail -n 1) || true
if [[ -n $newest ]] && printf '%s\n' "$oldest" "$newest" | sort --check=quiet -V; then
  echo "torch==$newest"
else
  echo "## pip is offered no CPU build of torch. On a PC, docs/install.md says how to save 4 GB." >&2
fi
