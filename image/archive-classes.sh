#!/usr/bin/env bash
# archive-classes.sh JAVA OPTIONS_FILE JAR ARCHIVE [AGENT_OPTION...]
#
# An agent's start is a pause in I/O, and most of it is the loading of classes. So one runs here, with its own port
# for an API server, and archives those that it has loaded. The archive is tied to the JVM and the times of the jars.
set -euo pipefail
java=$1 options=$2 jar=$3 archive=$4 port=$((20000 + RANDOM % 10000))
shift 4
# /tmp may be a tmpfs, which the agent refuses. The archive would then lack the classes that open a disk.
trial=$(mktemp -d -p /var/tmp 2>/dev/null || mktemp -d)
trap 'rm -rf "$trial"' EXIT

await_line() { until grep -qs "$1" "$trial/log" || [[ ! -e /proc/$agent ]]; do sleep 0.1; done; }

cat >"$trial/config" <<END
current-context: c
contexts: [{name: c, context: {cluster: c}}]
clusters: [{name: c, cluster: {server: 'https://127.0.0.1:$port', insecure-skip-tls-verify: true}}]
END
mkdir "$trial/data"
(cd "$trial" && exec env -i LC_ALL=C.UTF-8 KUBECONFIG=config timeout 300 "$java" "@$options" -XX:ArchiveClassesAtExit=classes.jsa \
  -jar "$jar" --node=trial --listen="127.0.0.1:$port" --data-dir=data --socket-dir=sockets "$@" &>log) &
agent=$!
await_line 'is running'
await_line 'Cannot reach the API server'
kill "$agent" 2>/dev/null || true
wait "$agent" || true
if [[ -s $trial/classes.jsa ]] && grep -q 'is running' "$trial/log"; then
  install -m 644 "$trial/classes.jsa" "$archive.$$"
  mv "$archive.$$" "$archive"
else
  echo "The trial run of the agent failed, so agents will start more slowly: $(tail -n 3 "$trial/log")" >&2
fi
