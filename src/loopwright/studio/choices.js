// The controls for one loop. They show what is in force, so a choice that has no effect springs back.

const IMPLEMENTATIONS = {
  original: ["Original loops", { optimize: false }],
  library: ["Library", { optimize: true, library: true }],
  generated: ["Generated loops", { optimize: true, library: false }],
};

function choicesFor(loop, picture, choose) {
  const { inForce, switches, changes, overruled } = loop.choice;
  const hasLibrary = switches.includes("library");
  const isOpen = loop.optimised || !inForce.optimize || switches.length > 0 || inForce.fp === "strict";
  if (!isOpen && !Object.keys(changes).length) return null;

  const current = !inForce.optimize ? "original" : hasLibrary && inForce.library ? "library" : "generated";
  const implementation = (name) => {
    const [label, wanted] =
      !hasLibrary && name === "generated" ? ["Optimised", { optimize: true }] : IMPLEMENTATIONS[name];
    const attributes = { type: "radio", name: "implementation", checked: name === current, "data-key": name };
    return make("label", make("input", attributes, { onchange: () => choose(wanted) }), make("span", label));
  };
  const checkbox = (key, label, checked, valueOf = Boolean) =>
    make(
      "label.switch",
      make("input", {
        type: "checkbox",
        checked,
        "data-key": key,
        onchange: ({ target }) => choose({ [key]: valueOf(target.checked) }),
      }),
      label[0].toUpperCase() + label.slice(1),
    );
  const variants = make(
    "select",
    {
      "data-key": "variant",
      onchange: ({ target }) => choose({ variant: target.value ? Number(target.value) : null }),
    },
    make("option", { value: "" }, "as tuned, or else automatic"),
    picture.variants.map((text, n) => make("option", { value: n, selected: n === inForce.variant }, text)),
  );
  const hasVariants =
    inForce.variant !== null || ["threads", "tiles"].some((key) => switches.includes(key) && inForce[key]);
  const reset = () => choose(Object.fromEntries(Object.keys(changes).map((key) => [key, null])));

  return make(
    "section.choices",
    make("h3", "Implementation", Object.keys(changes).length > 0 && make("button.link", { onclick: reset }, "Reset")),
    make(
      "div.segments",
      { role: "radiogroup", "aria-label": "Implementation" },
      Object.keys(IMPLEMENTATIONS)
        .filter((name) => hasLibrary || name !== "library")
        .map(implementation),
    ),
    inForce.optimize && [
      switches.filter((key) => key !== "library").map((key) => checkbox(key, picture.switches[key], inForce[key])),
      checkbox("fp", "regroup floating-point arithmetic", inForce.fp !== "strict", (on) => (on ? "default" : "strict")),
      hasVariants && make("label.switch", "Variant", variants),
    ],
    overruled.map((key) =>
      make(
        "p.notice",
        [
          "Your choice ",
          make("code", `${key} = ${changes[key]}`),
          " has no effect. A ",
          make("code", "#pragma loopwright"),
        ],
        [
          " wins over it, and so do ",
          make("code", "--fp strict"),
          ", a later rule, and a stricter rule for a loop inside.",
        ],
      ),
    ),
  );
}
