# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for kfdctl. The candidates are parsed from its --help output.

_kfdctl() {
  local current=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}") word words
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [ "$word" != -- ] || return 0 # The command to run, for which the shell offers files.
    case ${#command[@]}:${command[1]-}:$word in
      1::[a-z]* | 2:gpu:[a-z]* | 2:guest:[a-z]*) command+=("$word") ;;
    esac
  done

  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --gpu | add) words=$("${command[0]}" gpu profiles | awk '$2 ~ /^gfx/ { print $1 }') ;;
    --kernel) words='6.1 6.12' ;;
    --thunk) words='auto ours system' ;;
    --driver) words='ours amdgpu none' ;;
    --accel) words='auto kvm uml tcg' ;;
    --collect | --dmesg | --engine | --kernel-log | --lspci) return 0 ;;
    --module | --root | --share | --sysroot) return 0 ;;
    *) words=$("${command[@]}" --help 2>/dev/null | sed -En 's/^  (-.,)?([-a-z]+).*/\2/p') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _kfdctl kfdctl
