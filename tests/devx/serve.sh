#!/usr/bin/env bash
# usage: serve.sh SERVER_COMMAND CLIENT_COMMAND
# Runs the client once the server listens on $PORT, a free TCP port.
set -u

has_port() {
  grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$PORT") [0-9A-F:]+ $1 " /proc/net/tcp /proc/net/tcp6
}
export PORT=$((10000 + $$ % 20000))
while has_port ..; do ((PORT++)); done

bash -c "exec $1" &
server=$!
while kill -0 $server 2>/dev/null && ! has_port 0A; do sleep 0.01; done
bash -c "$2"
status=$?
((status == 0)) || kill $server 2>/dev/null
wait $server && exit $status
