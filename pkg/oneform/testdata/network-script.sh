#!/bin/sh
# Stands for each IPAM and elastic script, by the name that it is copied to.
# A file in $BOOK is something that exists at the provider; $BOOK/../calls lists the calls.
# $BOOK/../before-NAME runs first, so that a test can make a call fail or wait.
set -eu
name=$(basename "$0")
BOOK=$(sed -n 's/.*"book":"\([^"]*\)".*/\1/p' "$ONEFORM_CONTEXT")
case $name in
*assign) input=$(cat) ;;
*) input=$(base64 -d) ;;
esac
element() { printf %s "$input" | sed -n "s|.*<$1>\(<!\[CDATA\[\)\{0,1\}\([^]<][^]<]*\).*|\2|p"; }
field() { printf %s "$input" | grep -o "\"$1\":\"[^\"]*\"" | head -n 1 | cut -d'"' -f4; }
echo "$name" >>"$BOOK/../calls"
if [ -x "$BOOK/../before-$name" ]; then "$BOOK/../before-$name"; fi

case $name in
register_address_range)
	n=$(grep -c '^register' "$BOOK/../calls")
	: >"$BOOK/range-$(element ONEFORM_TOKEN)"
	echo "AR = [ TYPE = IP4, IPAM_MAD = fleet, IP = \"10.9.$n.1\", SIZE = \"$(element SIZE)\", EXTERNAL_IP = \"127.9.$n.1\" ]"
	;;
unregister_address_range) rm -f "$BOOK/range-$(element ONEFORM_TOKEN)" ;;
get_address)
	: >"$BOOK/address-$(element IP)"
	echo "ADDRESS = [ IP = \"$(element IP)\", SIZE = 1 ]"
	;;
allocate_address) : >"$BOOK/address-$(element IP)" ;;
free_address) rm "$BOOK/address-$(element IP)" ;;
assign) field instance_id >"$BOOK/assigned-$(field external_ip)" ;;
unassign) rm -f "$BOOK/assigned-$(field external_ip)" ;;
esac
