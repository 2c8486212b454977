#!/usr/bin/env bash
# FetchContent from a git URL gives the command, the library and the SDK, and builds no test.
source "$(dirname "$0")/steps.sh"

# A repository of the sources as they are now, committed or not.
git init --quiet --bare --initial-branch=main weft.git
git=(git --git-dir="$scratch/weft.git" --work-tree="$WEFT_SOURCE" -c user.name=test -c user.email=test@localhost)
"${git[@]}" add --all
"${git[@]}" commit --quiet --no-gpg-sign --message=Sources
url=-DWEFT_URL=file://$scratch/weft.git

build_outside "$url" -DCMAKE_PREFIX_PATH="$dependencies" -DWEFT_WARNINGS_AS_ERRORS="$WEFT_WARNINGS_AS_ERRORS"
PATH=$(<outside/build/command_folder):$PATH
check_command
check_outside_program
check_outside_plugin
[[ ! -e outside/weft/build/tests ]]
grep -qx 'CMAKE_BUILD_TYPE:STRING=' outside/build/CMakeCache.txt

# The SDK alone looks for no library.
mv outside/weft whole
rm -r outside/build
PATH=$scratch/whole/build/bin:$PATH
build_outside "$url" -DWEFT_SDK_ONLY=ON -DCMAKE_DISABLE_FIND_PACKAGE_Arrow=ON --no-warn-unused-cli
check_outside_plugin
