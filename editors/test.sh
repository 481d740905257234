#!/usr/bin/env bash
# Packages the VS Code extension, and tests it and the Neovim set-up in the real editors, against the newton-lsp on PATH.
set -euo pipefail

editors=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
tools=${NEWTON_LSP_TOOLS:-$(dirname "$editors")/.tools}
[[ $tools == /* ]] || tools=$PWD/$tools

fail() {
    echo "editors/test.sh: $*" >&2
    exit 2
}

install_chromium() {
    CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
    [[ -z $CHROMIUM ]] || return 0
    if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
        fail "Chromium is missing. Install it (apt-get install chromium fonts-dejavu-core), or set CHROMIUM to a browser."
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
    CHROMIUM=$(command -v chromium)
}

install_editors() {
    [[ -x $tools/bin/code-server && -x $tools/bin/nvim && -x $tools/bin/node ]] && return
    command -v micromamba >/dev/null ||
        fail "micromamba is missing. It installs code-server and nvim from conda-forge into $tools." \
            "Install it, or set NEWTON_LSP_TOOLS to a conda environment that has both."
    local action=create
    [[ -d $tools/conda-meta ]] && action=install
    micromamba "$action" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge code-server=4.114 nvim=0.12
}

server=$(command -v newton-lsp) || fail "newton-lsp is not on PATH. Activate an environment that has it, with the model extra."
install_chromium
install_editors

# The editors run in other folders, where a relative entry of PATH would lead nowhere.
server_folder=$(cd "$(dirname "$server")" && pwd)
export CHROMIUM NEWTON_LSP_TOOLS=$tools PATH=$server_folder:$PATH:$tools/bin

echo "Neovim"
"$tools/bin/nvim" --clean --headless -l "$editors/neovim/test.lua"

echo "VS Code"
npm --prefix "$editors/vscode" install --no-audit --no-fund --loglevel=error
npm --prefix "$editors/vscode" run --silent package
npm --prefix "$editors/vscode" run --silent test
if [[ ${1:-} == --self-install ]]; then
    npm --prefix "$editors/vscode" run --silent test:install
fi
