// A CQE's bytes, coloured by field.

function byteMap(event, family) {
  const layout = tables.layouts.find((each) => each.family === family);
  const bytes = event.fields.bytes.match(/../g);
  const start = bytes.length - layout.size;
  // The trace names just the fields that are valid in this CQE.
  const fields = layout.fields.filter((field) => field.name in event.fields);
  const fieldsAt = (offset) => fields.filter(({bit, width}) =>
    bit < (offset - start + 1) * 8 && bit + width > (offset - start) * 8);

  const cells = bytes.map((byte, offset) => {
    const here = fieldsAt(offset);
    const lines = here.map(({name, meaning}) => `${name} = ${event.fields[name]} (${meaning})`);
    return html("span", {
      class: here.length ? "byte used" : "byte",
      style: `--hue:${layout.fields.indexOf(here.at(-1)) * 137.5 % 360}`,
      "data-tip": [`Byte ${offset}${here.length ? "" : ": no field"}`, ...lines].join("\n"),
      onmouseenter: () => light(here.at(-1)),
      onmouseleave: () => light(),
    }, byte);
  });
  function light(field) {
    cells.forEach((cell, offset) => cell.classList.toggle("lit", fieldsAt(offset).includes(field)));
  }
  return html("div", {class: "bytes"}, cells.flatMap((cell, offset) =>
    offset % 8 ? [cell] : [html("span", {class: "offset"}, String(offset)), cell]));
}

function completionCards(events, family) {
  const card = (event) => html("div", {},
    html("h4", {class: isError(event) && "failed"},
      `CQ ${event.fields.cq} [${event.fields.index}] `,
      faint(`${event.host}, ${event.fields.queue}, ${duration(event.time)}`)),
    byteMap(event, family));
  return paged(events, 12, (some) => html("div", {class: "cards"}, some.map(card)));
}
