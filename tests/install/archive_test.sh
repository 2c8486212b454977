#!/usr/bin/env bash
# The archive works in another folder, with the sources, the build and its libraries out of reach.
source "$(dirname "$0")/steps.sh"
need_namespaces

cp "$WEFT_SOURCE/tests/install/refusing_server.py" .
archive=$(python3 -B "$WEFT_SOURCE/tools/package/package.py" "$WEFT_BUILD" .)
prefix="$scratch/some where"
mkdir "$prefix"
tar -xzf "$archive" -C "$prefix" --strip-components=1
PATH=$prefix/bin:$PATH

if [[ -d $dependencies/conda-meta ]]; then
  hide "$dependencies"
  prints "" echo "$(grep -rlF "$dependencies" "$prefix" || true)"
fi
hide "$WEFT_BUILD"
hide "$WEFT_SOURCE"

# Debian's libraries are still in reach, so see that none but glibc is used.
from_elsewhere() { ldd "$1" | grep -F '=>' | grep -vF "=> $prefix/" | grep -vE 'lib(c|m|dl|rt|pthread|resolv)\.so' || true; }
prints "" echo "$(from_elsewhere "$prefix/bin/weft")"

check_command
build_outside
check_outside_program
check_outside_plugin
prints "" echo "$(from_elsewhere outside/build/cancel_ratio)"

weft plugin new mine
weft plugin build mine
prints 'account,day,amount,total
a,2026-01-02,10.0,10.0
a,2026-01-03,2.5,12.5
a,2026-01-04,,12.5
b,2026-01-02,7.0,7.0' weft run mine/example.sql --format csv
weft plugin inspect "$prefix/lib/weft/plugins/librow_count.so" | grep row_count

# What libraries read from files of their own: encodings, time zones, terminals and certificates.
printf 'name\n\xd6\xd0\n' >names.csv
prints $'name\n中' weft run --format csv -c "SELECT * FROM read_csv('names.csv', encoding = 'GBK')"
prints $'hour\n7' weft run --format csv \
  -c "SELECT hour(timezone('America/New_York', TIMESTAMPTZ '2026-01-02 12:00:00+00')) AS hour"

shell_on() { WEFT_HISTORY=history TERM=$1 script -qec 'weft shell' /dev/null <<<quit; }
[[ $(shell_on no-such-terminal) == *"dumb terminal"* ]]
said=$(shell_on xterm)
[[ $said != *"dumb terminal"* ]]

openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=test \
  -addext subjectAltName=IP:127.0.0.1 2>/dev/null
export AWS_EC2_METADATA_DISABLED=true AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
unset AWS_PROFILE SSL_CERT_FILE
# s3_read_says TEXT. Only a client that trusts the server gets as far as being refused.
s3_read_says() {
  python3 refusing_server.py weft run -c "SELECT * FROM 's3://bucket/rows.parquet'" 2>said || true
  grep -F "$1" said || { cat said && false; }
}
s3_read_says 'SSL peer certificate'
SSL_CERT_FILE=certificate.pem s3_read_says 'access was refused'
mount --bind certificate.pem /etc/ssl/certs/ca-certificates.crt
s3_read_says 'access was refused'

# A library from conda, one from Debian, and one that is only headers.
grep -rq 'Apache License' "$prefix"/share/weft/licences/libarrow*
grep -rq 'Dominik Charousset' "$prefix"/share/weft/licences/libcaf-core*
grep -rq 'Boost Software License' "$prefix"/share/weft/licences/libboost*
