# shellcheck shell=bash
_jdbg() {
  mapfile -t COMPREPLY < <(jdbg complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _jdbg jdbg
