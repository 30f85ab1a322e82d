# Bash completion for hedgerow. The program itself names the candidates, so they are never stale.
_hedgerow() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=('')
  mapfile -t COMPREPLY < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  # With no candidate, Bash completes a file's name. With some, files must be added by hand.
  if ((${#COMPREPLY[@]} > 0 && ${#words[@]} > 2)) && [[ ${words[-1]} != -* ]]; then
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "${words[-1]}")
    compopt -o filenames 2>/dev/null
  fi
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _hedgerow hedgerow
