#compdef kubectl-keelson
_kubectl_keelson() {
  local -a candidates
  candidates=("${(@f)$(kubectl-keelson __complete "${(@)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P '--*='
  if [[ ${candidates[-1]} == :0 ]]; then _files; else compadd -- "${(@)candidates[1,-2]}"; fi
}
compdef _kubectl_keelson kubectl-keelson
