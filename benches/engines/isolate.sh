# Sourced: starts the script again in a network namespace that has only loopback, since Servo and
# Selenium take commands from anyone who can reach them.
if [ -z "${WEBTEST_ISOLATED:-}" ]; then
  isolate=(unshare --net)
  [ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
  WEBTEST_ISOLATED=1 exec "${isolate[@]}" "$0" "$@"
fi
PATH=$PATH:/usr/sbin ip link set lo up
