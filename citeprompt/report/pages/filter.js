const form = document.querySelector(".filter");
const sentences = [...document.querySelectorAll(".passage .sentences > li")];

function filter() {
  const words = form.elements.words.value.toLowerCase().split(/\s+/);
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  for (const sentence of sentences) {
    const text = sentence.querySelector(".text").textContent;
    const uses = [...sentence.querySelectorAll(".uses > li")];
    for (const use of uses) {
      const searched = `${text} ${use.textContent}`.toLowerCase();
      use.hidden = !(
        chosen.every((select) => use.dataset[select.name] === select.value) &&
        words.every((word) => searched.includes(word))
      );
    }
    sentence.hidden = uses.every((use) => use.hidden);
  }
  for (const passage of document.querySelectorAll(".passage")) {
    passage.hidden = !passage.querySelector(".sentences > li:not([hidden])");
  }
  const shown = sentences.filter((sentence) => !sentence.hidden).length;
  document.getElementById("shown").textContent = `Sentences shown: ${shown} of ${sentences.length}`;
}

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  filter();
  // The form follows the reader down the page, and a shorter list would end above them.
  const list = form.parentElement;
  if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
});
form.addEventListener("reset", () => setTimeout(filter)); // the fields are cleared after the event
for (const link of document.querySelectorAll("a[data-show]")) {
  link.addEventListener("click", () => {
    form.reset();
    form.elements.reference.value = link.dataset.show;
    filter();
  });
}
addEventListener("pageshow", filter); // by then, a browser has refilled the form of a reopened page
