# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# A machine is the control plane or a node: namespaces that last as long as their first process, in cgroups of its own.
# Only cgroups and loop devices outlive it, so those are written down and given back.

# The cgroups are children of the caller's, so that what limits the caller limits the cluster.
choose_cgroups() {
  local name controllers path
  name=keelson-$(tr -d - </proc/sys/kernel/random/uuid | cut -c1-8)
  while IFS=: read -r _ controllers path; do
    [[ -z $controllers ]] || echo "$controllers /sys/fs/cgroup/${controllers#name=}${path%/}/$name"
  done </proc/self/cgroup >"$state/cgroups"
}

cgroups_of() { sed "s|^\S* ||; s|\$|/$1|" "$state/cgroups"; }

processes_of() {
  find "$(cgroups_of "$1" | head -n 1)" -name cgroup.procs -exec cat {} + 2>/dev/null || true
}

has_stopped() { [[ -z $(processes_of "$1") ]]; }

# The cgroup is checked, so that a reused pid is not taken for the machine.
first_process_of() {
  local parent
  parent=$(cat "$state/$1/pid" 2>/dev/null) && processes_of "$1" | grep -x "$parent" >/dev/null && pgrep --parent "$parent"
}

join_cgroups() {
  local cgroup directory
  while read -r cgroup; do
    mkdir -p "$cgroup"
    if [[ -e $cgroup/cpuset.cpus ]]; then # A new cpuset is empty, and takes no process.
      for directory in "${cgroup%/*}" "$cgroup"; do cp "${directory%/*}"/cpuset.{cpus,mems} "$directory"; done
    fi
    # The scheduler weighs the whole cluster as one process, and a local cluster beside it as eight.
    [[ ! -e $cgroup/cpu.shares ]] || echo 8192 >"${cgroup%/*}/cpu.shares"
    echo "$BASHPID" >"$cgroup/cgroup.procs"
  done < <(cgroups_of "$1")
}

# boot MACHINE SCRIPT [ARGUMENT...]: the script is run with "wire" among the host's processes, and then with "run" as
# the machine's first process.
boot() {
  mkdir -p "$state/$1"/{lib,log}
  (
    join_cgroups "$1"
    echo "$BASHPID" >"$state/$1/pid"
    # shellcheck disable=SC2016 # The inner shell expands these.
    exec env -i PATH="$PATH" KEELSON_KUBELETS="$state" setsid unshare --net bash -c \
      '"$0" wire "$@" && exec unshare --mount --uts --ipc --cgroup --pid --fork --kill-child --mount-proc "$0" run "$@"' \
      "$scripts/$2" "${@:3}"
  ) </dev/null &>>"$state/$1/log/boot.log" &
}

# The device numbers of the filesystems that a running node has mounted itself.
filesystems_of() {
  local pid
  pid=$(first_process_of "$1") && [[ -s $state/$1/inherited-devices ]] || return 0
  cut -d' ' -f3 "/proc/$pid/mountinfo" | grep -vxFf "$state/$1/inherited-devices" || true
}

# The sequence number changes whenever a loop device gets or loses its file, so it tells ours from a later user's.
identity_of_loop() { echo "$1 $(cat "/sys/block/$1/diskseq")"; }

# A loop device is a node's if its file is on one of the node's filesystems. The kubelet makes one for each raw
# block volume. That cannot be seen once the node is gone, so it is noted while the node runs.
note_loops() {
  local ours name device
  ours=$(filesystems_of "$1")
  [[ $ours ]] || return 0
  while read -r name device; do
    if [[ $device ]] && grep -qxF "$device" <<<"$ours"; then identity_of_loop "${name#/dev/}" >>"$state/$1/loops"; fi
  done < <(timeout -s KILL 5 losetup --list --noheadings --output NAME,BACK-MAJ:MIN 2>/dev/null)
}

# The loop devices that a node has set up and that still have their file.
loops_of() {
  local name sequence
  [[ -e $state/$1/loops ]] || return 0
  sort -u "$state/$1/loops" | while read -r name sequence; do
    if [[ -d /sys/block/$name/loop && $(identity_of_loop "$name") == "$name $sequence" ]]; then echo "/dev/$name"; fi
  done
}

# A loop device that clears itself needs no note: it lasts only while a process has it open.
open_loops_of() {
  processes_of "$1" | sed 's|.*|/proc/&/fd|' |
    xargs -r sh -c 'find "$@" -lname "/dev/loop[0-9]*" -printf "%l\n"' find 2>/dev/null || true
}

# Ends a machine as a power cut would: all its processes stop first, so that none reacts to the end of another.
halt() {
  local cgroup
  note_loops "$1"
  processes_of "$1" | xargs -r kill -STOP 2>/dev/null || true
  processes_of "$1" | xargs -r kill -KILL 2>/dev/null || true
  loops_of "$1" | xargs -r losetup --detach || true
  await has_stopped "$1"
  while read -r cgroup; do
    [[ ! -d $cgroup ]] || await find "$cgroup" -depth -type d -delete
  done < <(cgroups_of "$1")
  rm -f "$state/$1"/{pid,inherited-devices}
}
