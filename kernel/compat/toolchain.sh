#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: toolchain.sh HEADERS
#
# Prints the argument, if any, that makes Kbuild use the compiler that built a kernel. Kbuild does
# not remember that compiler, but passes it options that another one may not know.
set -eu

config=$1/include/config/auto.conf

# suffix COMPILER OPTION prints -N if the kernel was built by major version N, and that is installed
# as COMPILER-N beside another default.
suffix() {
	major=$(($(sed -n "s/^$2=//p" "$config") / 10000))
	default=$("$1" -dumpversion 2>/dev/null | cut -d. -f1)
	if [ "$default" != "$major" ] && command -v "$1-$major" >/dev/null; then
		echo "-$major"
	fi
}

if grep -qx CONFIG_CC_IS_CLANG=y "$config"; then
	version=$(suffix clang CONFIG_CLANG_VERSION)
	if grep -qx CONFIG_LD_IS_LLD=y "$config"; then
		echo "LLVM=${version:-1}"
	else
		echo "CC=clang$version"
	fi
else
	version=$(suffix gcc CONFIG_GCC_VERSION)
	echo "${version:+CC=gcc$version}"
fi
