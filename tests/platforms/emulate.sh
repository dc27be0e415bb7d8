#!/usr/bin/env bash
# Set up Python for Windows (under Wine) or for Arm Linux (under qemu), with what this checkout depends on.
#
#     emulate.sh windows|arm FOLDER
#
# FOLDER/python then runs this checkout. Emulation shows whether results are right, and says nothing about speed.
# It needs micromamba, and Debian 12's wine, wine64 and binutils-mingw-w64-x86-64, or its qemu-user-static.
set -euo pipefail
platform=$1 folder=$(realpath -m "$2") checkout=$(realpath "$(dirname "$0")/../..")
mkdir -p "$folder" && cd "$folder"

python3 - "$checkout/pyproject.toml" > requirements.txt <<'END'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    print(*tomllib.load(file)["project"]["dependencies"], "hypothesis", "pytest", sep="\n")
END
create() { [ -d env ] || micromamba create --yes --quiet --prefix "$folder/env" --channel conda-forge python=3.14 "$@"; }
install() { python3 -m pip install --quiet --upgrade --no-compile --python-version 3.14 --only-binary=:all: -r requirements.txt "$@"; }

if [ "$platform" = windows ]; then
  create --platform win-64
  install --target env/Lib/site-packages --platform win_amd64 colorama tzdata
  # Wine 8 lacks what WMI needs, the random source of Rust's extensions, complex numbers in its C library, and file
  # handles as stdio.
  rm -f env/DLLs/_wmi.pyd
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > random.def
  x86_64-w64-mingw32-as -o empty.o /dev/null
  x86_64-w64-mingw32-ld --shared -e 0 -o env/bcryptprimitives.dll empty.o random.def
  WINEPREFIX=$folder/prefix WINEDEBUG=-all wine winecfg -v win10 </dev/null >/dev/null 2>&1
  cat > python <<END
#!/usr/bin/env bash
set -o pipefail
export WINEPREFIX='$folder/prefix' WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n LC_ALL=C.UTF-8
export PYTHONPATH='Z:$checkout' NUMBA_CACHE_DIR='Z:$folder/compiled'
{ wine '$folder/env/python.exe' "\$@" </dev/null 2>&1 >&3 | cat >&2; } 3>&1 | cat
END
else
  create --platform linux-aarch64 sysroot_linux-aarch64 libstdcxx
  install --target site --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64
  # LLVM finds the processor in /proc/cpuinfo, of which qemu 7 would show the host's. This is a Neoverse N1's.
  sysroot=$folder/env/aarch64-conda-linux-gnu/sysroot
  mkdir -p "$sysroot/proc"
  printf 'processor\t: 0\nFeatures\t: fp asimd asimddp\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n' > "$sysroot/proc/cpuinfo"
  cat > python <<END
#!/bin/sh
export PYTHONPATH='$checkout:$folder/site' NUMBA_CACHE_DIR='$folder/compiled'
exec qemu-aarch64-static -cpu neoverse-n1 -L '$sysroot' '$folder/env/bin/python3.14' "\$@"
END
fi
chmod +x python
