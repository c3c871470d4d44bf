// The dialog. What it sends is what its fields hold, and its button waits for the answer to those very fields.
(() => {
  const dialog = document.getElementById("dialog");
  const RETRY = 2000;
  const sent = new WeakMap();
  const fromDialog = new WeakSet();
  let latest;
  const fieldsOf = (form) => new URLSearchParams(new FormData(form)).toString();

  function complaint(text) {
    document.querySelector(".complaint")?.remove();
    return Object.assign(document.createElement("p"), { className: "complaint", role: "alert", textContent: text });
  }

  function explain(field, cause) {
    const label = field.labels[0].firstChild.textContent.trim() || field.name;
    const line = Object.assign(complaint(`${label}: ${cause}`), { id: "complaint" });
    (field.closest(".fields") ?? field.closest("label, fieldset")).after(line);
    field.setAttribute("aria-describedby", line.id);
    field.ariaInvalid = "true";
  }

  function complain(text) {
    const [, name, cause] = text.match(/^(\w+): (.*)$/) ?? [];
    const field = name && dialog.querySelector(`[name=${name}]:not([type=hidden])`);
    if (field) return explain(field, cause);
    const line = complaint(text);
    line.classList.add("banner", "trouble");
    if (dialog.open) return dialog.querySelector("h2").after(line);
    document.getElementById("notices").append(line);
    setTimeout(() => line.remove(), 10000);
  }

  const askAgain = (form, milliseconds) => setTimeout(() => form.isConnected && htmx.trigger(form, "submit"), milliseconds);

  for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, ({ target, detail }) => {
      if (qdeck.isRefresh(target)) return;
      const { status } = detail.xhr;
      if (target.id === "adjust" && (!status || status >= 500)) askAgain(target, RETRY);
      const doubt = target.id === "go" ? "It may have run: Activity would list it. To confirm again is safe, since it runs only once." : "It is safe to try again.";
      complain(status ? qdeck.failure(detail) : `qdeck did not answer. ${doubt}`);
    });
  }

  document.addEventListener("htmx:beforeRequest", ({ target, detail }) => {
    if (detail.target === dialog) latest = detail.xhr;
    if (dialog.contains(target)) fromDialog.add(detail.xhr);
    if (target.id === "adjust") sent.set(detail.xhr, fieldsOf(target));
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const [{ xhr }, source] = [detail, detail.requestConfig.elt];
    const closedSince = fromDialog.has(xhr) && !source.isConnected;
    if (detail.isError) {
      if (closedSince && source.id === "go") complain(qdeck.failure(detail));
    } else if (detail.target === dialog) {
      // Only the latest click fills the dialog, and a later request is on its way for what has been typed since.
      const overtaken = xhr !== latest && !dialog.contains(source) && (dialog.open || !xhr.getResponseHeader("HX-Retarget"));
      if (closedSince || overtaken || (sent.has(xhr) && sent.get(xhr) !== fieldsOf(source))) detail.shouldSwap = false;
    } else if (detail.target.id === "question") {
      if (closedSince || sent.get(xhr) !== fieldsOf(source)) detail.shouldSwap = false;
    } else if (detail.target.id === "notices" && dialog.contains(source)) dialog.close();
  });

  dialog.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== dialog) return;
    if (!dialog.open) dialog.showModal();
    else if (!dialog.contains(document.activeElement)) dialog.querySelector("[autofocus]")?.focus();
    const counting = dialog.querySelector("form[data-counting]");
    if (counting) askAgain(counting, 20);
  });

  dialog.addEventListener("input", ({ target }) => {
    if (target.form?.id !== "adjust") return;
    document.getElementById("go").disabled = true;
    // A question's answer sends the fields as they were when it was asked.
    dialog.querySelectorAll("#question button").forEach((button) => (button.disabled = true));
    target.ariaInvalid = null;
    dialog.querySelector("#complaint")?.remove();
    const wrong = target.form.querySelector(":invalid");
    if (wrong) explain(wrong, wrong.validationMessage);
  });

  dialog.addEventListener("close", () => dialog.open || dialog.replaceChildren());
  dialog.addEventListener("submit", ({ target }) => target.matches("[data-download]") && setTimeout(() => dialog.close()));

  // A form that has been saved answers with this event, and nothing to show.
  dialog.addEventListener("qdeck:changed", () => dialog.close());

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-close]")) dialog.close();
    document.querySelectorAll(".menu[open]").forEach((menu) => target.closest("summary")?.parentNode !== menu && (menu.open = false));
  });
})();
