#!/usr/bin/env bash
# usage: meet.sh SERVER_COMMAND CLIENT_COMMAND
# Runs two programs that meet through librdmacm. Nothing shows when the server listens, so the
# client is run again for as long as it is turned away.
set -u
bash -c "exec $1" &
server=$!
for ((tries = 0; tries < 100; ++tries)); do
  sleep 0.1
  output=$(bash -c "$2" 2>&1)
  status=$?
  [[ $status != 0 && $output =~ REJECTED|UNREACHABLE|refused ]] || break
done
echo "$output"
((status == 0)) || kill $server 2>/dev/null
wait $server && exit "$status"
