# bash completion for resource-query and grug2dot. It does not need the bash-completion package.

# Sets `word` to what is being typed, and `option` to the word before it. bash makes three words
# of --option=value.
_resource_query_words() {
  word=$2
  option=$3
  if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
    word=
    option=${COMP_WORDS[COMP_CWORD - 1]}
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  fi
}

_resource_query_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$*" -- "$word")
  # best: wants a number next.
  [[ ${COMPREPLY[*]} != best: ]] || compopt -o nospace
}

# Readline's own completion knows how to quote names and to go into folders.
_resource_query_files() { compopt -o default; }

_resource_query() {
  local word option
  COMPREPLY=()
  _resource_query_words "$@"
  # -e takes a script, unless another option follows.
  [[ $option == -e || $option == -de ]] && [[ $word != -* ]] && option=--execute

  case $option in
  -f | --load-format)
    _resource_query_offer grug jgf jgf_shorthand hwloc rv1exec rv1exec_force kubernetes openb \
      slurm
    ;;
  -P | --match-policy)
    _resource_query_offer first firstnodex low high lonode hinode lonodex hinodex locality \
      variation pack spread slurm best:
    ;;
  -F | --match-format)
    _resource_query_offer simple pretty_simple jgf jgf_shorthand rlite rv1 rv1_nosched \
      rv1_shorthand
    ;;
  -S | --match-subsystems) _resource_query_offer CA PA IBA IBBA PFS1BA VA C+PA C+IBA C+PFS1BA ALL ;;
  -T | --traverser-policy) _resource_query_offer simple flexible ;;
  --enable-admission-plugins) _resource_query_offer ExtendedResourceToleration ;;
  -g | --graph-format) _resource_query_offer dot graphml ;;
  -G | --grug | -L | --load-file | --pods | --objects | --queues | --execute | -t | --test-output | \
    -o | --graph-output | --kubeconfig | --tls-cert | --tls-key | --tls-client-ca | --resume | \
    --state | --keep)
    _resource_query_files
    ;;
  # Numbers, and names that depend on the machine.
  -W | --load-allowlist | --divisible | -r | --reserve-vtx-vec | --max-vertices | \
    --max-file-size | --topology | --gang-within | -p | --prune-filters | --serve | \
    --schedule | --lease-namespace | --lease-duration | --request-timeout | --health | --writer | \
    --booking-timeout | --max-body-size | --context | --now | --user | :) ;;
  *)
    [[ ${COMP_WORDS[COMP_CWORD]} == [:=] ]] ||
      _resource_query_offer --grug --load-file --load-format --load-allowlist --divisible \
        --reserve-vtx-vec --max-vertices --max-file-size --topology --pods --objects \
        --gang-within --match-policy --match-subsystems --traverser-policy --prune-filters \
        --queues --execute --elapse-time --match-format --test-output --graph-output \
        --graph-format --json --disable-prompt --help --version --serve --kubeconfig \
        --in-cluster --booking-timeout --max-body-size --tls-cert --tls-key --tls-client-ca \
        --schedule --dry-run --lease-namespace --lease-duration --request-timeout --health \
        --read-only --writer \
        --context --enable-admission-plugins --resume --state --now --user --keep
    ;;
  esac
}

_grug2dot() {
  local word option
  COMPREPLY=()
  _resource_query_words "$@"
  if [[ $word == -* && $option != -o && $option != --output ]]; then
    _resource_query_offer --more --output --help --version
  else
    _resource_query_files
  fi
}

complete -F _resource_query resource-query
complete -F _grug2dot grug2dot
