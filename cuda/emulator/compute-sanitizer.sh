#!/usr/bin/env bash
# In place of compute-sanitizer: runs the suite, and has racecheck find the one planted race.
# SANITIZER_BEHAVIOUR makes it misbehave as the real one can.
[[ $1 != --version ]] || exec echo "A stand-in for compute-sanitizer"
request=$(cat)
options=" $* "
[[ $options =~ --error-exitcode\ ([0-9]+) ]] && error_code=${BASH_REMATCH[1]}
echo "========= COMPUTE-SANITIZER"
report() { printf '========= %s\n' "${@:2}" && exit "$1"; }

case "${SANITIZER_BEHAVIOUR:-} $options $request" in
  unsupported*) report 255 "Error: Device not supported." "ERROR SUMMARY: 1 error" ;;
  hangs*'"shapes"'*) sleep 600 ;;
  fails*'"shapes"'*) report 255 "Error: Internal Sanitizer Error" "ERROR SUMMARY: 1 error" ;;
  starves*'"shapes"'*) report "$error_code" "Error: Failed to allocate memory" "ERROR SUMMARY: 1 error" ;;
  warns*racecheck*'"shapes"'*) report 0 "Warning: Race reported" "RACECHECK SUMMARY: 1 hazard" ;;
  overrun*memcheck*--padding*'"4x257:257x11"'*)
    report 2 "Invalid __global__ read of size 4 bytes" "    at row_product" "ERROR SUMMARY: 3 errors"
    ;;
  *racecheck*'"hidden_race"'*'"shapes"'*)
    report "$error_code" "Error: Race reported" "    at row_product"
    ;;
esac
"${@: -2}" <<<"$request"
