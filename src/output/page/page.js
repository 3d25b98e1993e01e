// What every page has: the menu, the theme, tips, and saving a chart. It reads without any of it.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function control(parent, textContent, onclick, ariaLabel = null) {
    return element(parent, "button", { className: "control", textContent, onclick, ariaLabel });
}

// The place for a card's controls.
function toolsOf(card) {
    const head = card.querySelector(".head");
    return head.querySelector(".tools") ?? element(head, "span", { className: "tools" });
}

for (const section of all("section[id]")) {
    const textContent = section.querySelector("h2").textContent;
    element(document.querySelector("nav"), "a", { href: "#" + section.id, textContent });
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
control(
    document.querySelector("header"),
    "Theme",
    () => {
        const root = document.documentElement.dataset;
        const isDark = root.theme ? root.theme === "dark" : systemIsDark.matches;
        root.theme = isDark ? "light" : "dark";
        dispatchEvent(new Event("theme"));
    },
    "Switch between light and dark",
).id = "theme";
systemIsDark.addEventListener("change", () => dispatchEvent(new Event("theme")));

const tip = element(document.body, "div", { id: "tip", hidden: true });

function tipShow(text, x, y) {
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = "0";
    const below = y + 16 + tip.offsetHeight < innerHeight;
    tip.style.left = Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 20)) + "px";
    tip.style.top = (below ? y + 16 : y - 12 - tip.offsetHeight) + "px";
}

// A mark has a tip, and a name that is cut short shows itself in full.
function tipOf(target) {
    const isCut = target.matches("td > code") && target.scrollWidth > target.clientWidth;
    return isCut ? target.textContent : target.closest(".tip")?.getAttribute("aria-label");
}

addEventListener("pointermove", ({ target, clientX, clientY }) => {
    if (target instanceof Element && !target.matches("canvas"))
        tipShow(tipOf(target), clientX, clientY);
});
addEventListener("keyup", ({ target, key }) => {
    const box = target.getBoundingClientRect();
    if (!target.matches("canvas"))
        tipShow(key !== "Escape" && tipOf(target), box.left + box.width / 2, box.bottom - 8);
});
addEventListener("scroll", () => tipShow(""));

// A chart is one stop for Tab, and the arrows move among its marks.
function markFocus(svg, mark) {
    svg.querySelector("[tabindex]")?.removeAttribute("tabindex");
    mark.setAttribute("tabindex", 0);
    mark.focus();
}

function marksWire(svg) {
    svg.querySelector(".tip")?.setAttribute("tabindex", 0);
    svg.addEventListener("keydown", (event) => {
        const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
        if (!step) return;
        const marks = all(".tip:not([display])", svg);
        markFocus(svg, marks[(marks.indexOf(event.target) + step + marks.length) % marks.length]);
        event.preventDefault();
    });
}

// A chart holds its light colours itself, so the file needs nothing from the page.
function saveWire(figure, svgOf) {
    const title = figure.querySelector("h3").textContent;
    control(
        toolsOf(figure),
        "Save SVG",
        () => {
            const text = new XMLSerializer().serializeToString(svgOf());
            const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
            const download = title.toLowerCase().replace(/[^a-z0-9]+/g, "-") + ".svg";
            Object.assign(document.createElement("a"), { href, download }).click();
            setTimeout(() => URL.revokeObjectURL(href), 60000);
        },
        `Save “${title}” as SVG`,
    ).classList.add("save");
}

for (const svg of all("figure svg")) {
    marksWire(svg);
    saveWire(svg.closest("figure"), () => svg);
}

// Each listing starts at its hottest line, and a link to a line opens its file.
function hottestShow(listing) {
    const pane = listing.querySelector(".scroll"),
        line = listing.querySelector(".hottest");
    if (line && !listing.querySelector(":target"))
        pane.scrollTop = line.offsetTop - pane.clientHeight / 2;
}

for (const listing of all(".source"))
    listing.addEventListener("toggle", () => hottestShow(listing), { once: true });
addEventListener("click", ({ target }) => {
    const hash = target.closest("a")?.hash;
    document.getElementById(hash?.slice(1))?.closest("details")?.setAttribute("open", "");
});
