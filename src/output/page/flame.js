// Zooming into a frame of the flame graph. Each frame holds its start and its width, as fractions
// of the whole, and its name.

function flameWire(svg) {
    const frames = all(".frame", svg),
        width = svg.viewBox.baseVal.width;
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = `${svg.getAttribute("font-size")}px ${svg.getAttribute("font-family")}`;

    function fitted(name, room) {
        while (name.includes("::") && pen.measureText(name).width > room)
            name = name.slice(name.indexOf("::") + 2);
        const full = pen.measureText(name).width;
        const kept = Math.floor((name.length * (room - 12)) / full);
        return full <= room ? name : kept > 2 ? name.slice(0, kept) + "…" : "";
    }

    function zoom(chosen) {
        const start = +chosen.dataset.start,
            span = +chosen.dataset.span;
        for (const frame of frames) {
            const [box, label] = frame.children;
            const from = (frame.dataset.start - start) / span,
                to = from + frame.dataset.span / span;
            const left = Math.max(0, from) * width,
                room = Math.min(1, to) * width - left;
            if (room < 1) {
                frame.setAttribute("display", "none");
                continue;
            }
            frame.removeAttribute("display");
            box.setAttribute("x", left);
            box.setAttribute("width", Math.max(0.5, room - 1));
            label.setAttribute("x", left + 4);
            label.textContent = fitted(frame.dataset.name, room - 8);
        }
    }

    svg.parentNode.classList.add("flame");
    svg.addEventListener("click", ({ target }) => {
        const frame = target.closest(".frame");
        if (frame) {
            zoom(frame);
            markFocus(svg, frame);
        }
    });
    svg.addEventListener("keydown", ({ target, key }) => {
        if (key === "Enter" || key === "Escape") zoom(key === "Enter" ? target : frames[0]);
    });
    const tools = toolsOf(svg.closest("figure"));
    tools.prepend(control(tools, "Reset", () => zoom(frames[0])));
}

all("figure svg")
    .filter((svg) => svg.querySelector(".frame"))
    .forEach(flameWire);
