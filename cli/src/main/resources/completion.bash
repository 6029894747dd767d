# shellcheck shell=bash
_kubectl_keelson() {
  local line words candidates=()
  # COMP_WORDS is split at "=" as well, and the plugin wants the words as it would get them.
  line=${COMP_LINE:0:COMP_POINT}
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=('')
  mapfile -t candidates < <(kubectl-keelson __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  ((${#candidates[@]})) || return 0
  [[ ${candidates[-1]} != :0 ]] || compopt -o default
  COMPREPLY=("${candidates[@]:0:${#candidates[@]}-1}")
}
complete -F _kubectl_keelson kubectl-keelson
