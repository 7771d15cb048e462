// The last of the page's scripts, which starts the others. It shows what the URL names:
//
//     #functions                      a section of the overview
//     #source=FILE&line=12            a line in the overview's source
//     #function=NAME                  a function's view, in place of the overview
//     #function=NAME&part=callers     a section of that view
//     #function=NAME&at=0x1234        an instruction in that view
//
// A browser restores the scroll position before the script has changed the page, so the script
// keeps the positions itself.

const KEPT_VISITS = 100;
const main = document.querySelector("main"), overview = document.getElementById("overview");
const pageTitle = document.title;

// A visit is an entry in the browser's history. It keeps its view, and so the order, the filters
// and the pages of that view's tables.
const visits = new Map();
let visit;

const opensElsewhere = event => event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;

// Returns the view's element, and the tables of its sections.
async function buildView(place) {
    const name = place.get("function"), n = Number(place.get("n") ?? 1);
    const wanted = functions.find(each => each?.name === name && (each.place.n ?? 1) === n);
    const back = make("a", {href: "#overview"}, overview.querySelector("h1").textContent);
    const element = make("div", {className: "view"});
    if (!wanted) {
        element.append(make("p", {}, back), make("h1", {}, "No such function"),
                       make("p", {}, `This page has no view of the function '${name}'.`));
        return {element, tables: new Map()};
    }
    element.innerHTML = await fragment(wanted.view);
    const links = [...element.querySelectorAll("section")].slice(1).map(section =>
        make("a", {href: urlOf({...wanted.place, part: section.dataset.part})},
             section.querySelector("h2").textContent));
    element.firstChild.after(make("p", {className: "parts"}, ...links));
    element.prepend(make("p", {className: "remark"}, back));
    return {element, tables: await startTables(element)};
}

// Scrolls to what the URL names, and returns its element.
async function reveal(place, view) {
    let target;
    if (view) {
        const part = place.has("at") ? "disassembly" : place.get("part");
        const section = [...view.element.children].find(each => each.dataset.part === part);
        section ? section.scrollIntoView() : scrollTo(0, 0);
        if (place.has("at") && /^0x[\da-f]+$/.test(place.get("at")))
            target = await view.tables.get(section)?.find("Offset", BigInt(place.get("at")));
        return target ?? (section ?? view.element).querySelector("h1, h2");
    }
    if (sources?.byTitle.has(place.get("source"))) {
        const {details, table} = await sources.reveal(place.get("source"));
        target = await table.find("Line", place.get("line"));
        details.scrollIntoView();
        return target ?? details.firstChild;
    }
    target = document.getElementById(location.hash.slice(1));
    target && target !== overview ? target.scrollIntoView() : scrollTo(0, 0);
    return target?.querySelector("h1, h2") ?? target;
}

function leave() {
    visit.y = scrollY;
    visit.focus = document.activeElement;
    visit.scrollers = [...(visit.view?.element ?? overview).querySelectorAll(".scroll, .frames")]
        .map(each => [each, each.scrollLeft, each.scrollTop]);
}

function show(view, name) {
    main.querySelector(".view")?.remove();
    overview.hidden = Boolean(view);
    main.append(view?.element ?? "");
    document.title = view ? `${name} - ${pageTitle}` : pageTitle;
}

async function arrive() {
    const place = new URLSearchParams(location.hash.slice(1)), saved = history.state;
    const known = visits.get(saved?.id);
    visit = known ?? {id: Math.random(), view: place.has("function") ? await buildView(place) : null};
    show(visit.view, place.get("function"));
    // The overview is shared by its visits, so a source line has to be found again.
    const target = !known || place.has("source") ? await reveal(place, visit.view) : null;
    if (target && target.tabIndex < 0)
        target.tabIndex = -1;
    (visit.focus?.isConnected ? visit.focus : target)?.focus({preventScroll: true});
    visit.scrollers?.forEach(([each, left, top]) => each.scrollTo(left, top));
    // After a reload, only the position in the history's state is left.
    const y = visit.y ?? saved?.y;
    if (y !== undefined)
        scrollTo(0, y);
    visits.set(visit.id, visit);
    if (visits.size > KEPT_VISITS)
        visits.delete(visits.keys().next().value);
    savePosition();
    onscroll();
}

const savePosition = () => history.replaceState({id: visit.id, y: scrollY}, "");

function followLinks() {
    history.scrollRestoration = "manual";
    document.onclick = event => {
        const link = event.target.closest("a[href]");
        if (!link || event.defaultPrevented || opensElsewhere(event))
            return;
        event.preventDefault();
        act(() => {
            leave();
            savePosition();
            history[link.hash === location.hash ? "replaceState" : "pushState"](null, "", link.hash);
            return arrive();
        });
    };
    onpopstate = () => act(() => {
        leave();
        return arrive();
    });
    document.onscrollend = () => {
        if (!document.body.ariaBusy)
            savePosition();
    };
}

// The contents fold away in a narrow window, and mark the section that is being read.
function followReader() {
    const sections = [...overview.querySelectorAll("section")];
    const contents = document.querySelector("nav details"), narrow = matchMedia("(width < 60rem)");
    const links = [...contents.querySelectorAll("a")];
    narrow.onchange = contents.lastChild.onclick = () => { contents.open = !narrow.matches; };
    narrow.onchange();
    onscroll = () => {
        const current = overview.hidden ? -1
            : sections.findLastIndex(each => each.getBoundingClientRect().top < 120);
        links.forEach((link, i) => link.ariaCurrent = i === current ? "location" : null);
    };
}

async function start() {
    followReader();
    followLinks();
    await readFunctions(main.dataset.views);
    await startTables(overview);
    for (const element of overview.querySelectorAll(".flame"))
        new FlameGraph(element, await linesOf(element.dataset.frames));
    document.getElementById("unscripted").remove();
    await arrive();
}

const ready = act(start);
