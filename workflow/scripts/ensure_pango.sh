#!/bin/sh
# PDFs need Pango. Installs it where that takes no password; otherwise prints the command.
# Usage: ensure_pango.sh PYTHON

has_pango() { "$1" -c 'import weasyprint' >/dev/null 2>&1; }
available() { command -v "$1" >/dev/null 2>&1; }

has_pango "$1" && exit 0

sudo=sudo
[ "$(id -u)" = 0 ] && sudo=
prepare=true
if available apt-get; then
    prepare="apt-get update -qq"
    install="apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation"
elif available dnf; then
    install="dnf install -y pango liberation-sans-fonts"
elif available pacman; then
    install="pacman -S --noconfirm pango ttf-liberation"
elif available apk; then
    install="apk add pango font-liberation"
elif available brew; then
    install="brew install pango" sudo=
else
    install="conda install -y -c conda-forge pango" sudo=
fi

if [ -z "$sudo" ] || sudo -n true 2>/dev/null; then
    echo "Installing Pango, which PDFs need."
    { ${sudo:+sudo -n} $prepare && ${sudo:+sudo -n} $install; } </dev/null >/dev/null 2>&1
fi
has_pango "$1" || echo "HTML reports will be made, but no PDFs until you run: ${sudo:+sudo }$install"
