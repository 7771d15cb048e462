# Has a browser run the scenarios of html.js. The browsers open only local files, and their own
# requests for updates and the like are turned off.

in_chromium() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --user-data-dir="$PWD/browser"
        --host-resolver-rules='MAP * ~NOTFOUND')
    ((EUID != 0)) || flags+=(--no-sandbox)
    limited chromium "${flags[@]}" --window-size=1500,900 --virtual-time-budget=60000 --dump-dom "$1"
}

in_firefox() {
    mkdir browser
    printf 'user_pref("%s", true);\n' browser.dom.window.dump.enabled \
        dom.allow_scripts_to_close_windows network.dns.disabled >browser/user.js
    printf 'user_pref("%s", false);\n' network.{captive-portal,connectivity}-service.enabled \
        network.manage-offline-status datareporting.policy.dataSubmissionEnabled \
        browser.{newtabpage,preonboarding,aboutwelcome}.enabled dom.ipc.processPrelaunch.enabled \
        >>browser/user.js
    HOME=$PWD limited firefox-esr --headless --offline --no-remote --profile browser "$1"
}

# browse BROWSER SCENARIO:FILE:WIDTH...: leaves what html.js saw in the file `seen`.
browse() {
    local frame scenario file width frames=
    printf '<script>\n%s\n</script>\n' "$(<"$BATS_TEST_DIRNAME/html.js")" >script
    for frame in "${@:2}"; do
        IFS=: read -r scenario file width <<<"$frame"
        cat "$file" script >"tested-$file"
        frames+=${frames:+,}$scenario:tested-$file:$width
    done
    cat <(echo '<!DOCTYPE html><meta charset=utf-8><body>') script >frames.html
    TIMEOUT=$((5 * TIMEOUT)) "in_$1" "file://$PWD/frames.html#$frames" >printed 2>browser.log
    printf '%b\n' "$(sed -n '/^[^ ]*%3A%20/s/%/\\x/gp' printed)" >seen
}
