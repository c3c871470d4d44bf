// The confirmation dialog, and the notices that follow operations.
(() => {
  const dialog = document.getElementById("dialog");
  const notices = document.getElementById("notices");

  qdeck.complain = (text) => {
    const line = document.createElement("p");
    line.className = "banner trouble complaint";
    line.setAttribute("role", "alert");
    line.textContent = text;
    document.querySelector(".complaint")?.remove();
    if (dialog.open) return dialog.querySelector("h2").after(line);
    notices.append(line);
    setTimeout(() => line.remove(), 10000);
  };

  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  async function follow(notice) {
    const update = async (milliseconds) => {
      await pause(milliseconds);
      if (!document.hidden && notice.isConnected) await qdeck.morph(notice, notice.dataset.follow);
    };
    while (notice.isConnected && notice.matches(".running")) await update(300);
    if (!notice.isConnected) return;
    document.dispatchEvent(new Event("qdeck:changed"));
    // A requeue stays in view for some minutes, to tell how many have come back.
    while (notice.isConnected && notice.dataset.follow) await update(1000);
    if (notice.matches(".done") && !notice.querySelector(".primary, .bad")) setTimeout(() => notice.remove(), 12000);
  }
  notices.querySelectorAll(".notice").forEach(follow);

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    // An answer that comes after its dialog or its search has been closed is dropped.
    if (!detail.requestConfig.elt.isConnected && detail.target !== notices && !detail.requestConfig.elt.matches("button")) detail.shouldSwap = false;
    if (detail.target !== notices || detail.isError) return;
    document.getElementById(detail.requestConfig.elt.dataset.replaces)?.remove();
    dialog.close();
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target === dialog && !dialog.open) dialog.showModal();
    else if (target === dialog && !dialog.contains(document.activeElement)) dialog.querySelector("[autofocus]")?.focus();
    if (target !== notices) return;
    const notice = notices.lastElementChild;
    notices.querySelectorAll(`#${notice.id}`).forEach((other) => other !== notice && other.remove());
    [...notices.querySelectorAll(".notice:not(.running)")].slice(0, -3).forEach((old) => old.remove());
    follow(notice);
  });

  dialog.addEventListener("close", () => dialog.open || dialog.replaceChildren());
  dialog.addEventListener("submit", ({ target }) => target.matches("[data-download]") && setTimeout(() => dialog.close()));

  // A form that has been saved answers with this event, and nothing to show.
  dialog.addEventListener("qdeck:changed", () => dialog.close());

  document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
    const json = xhr.getResponseHeader("Content-Type")?.includes("json");
    qdeck.complain(json ? JSON.parse(xhr.responseText).error : `qdeck answered with error ${xhr.status}.`);
  });
  for (const name of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, () => qdeck.complain("qdeck did not answer. It is safe to try again."));
  }

  // The button acts on what it says, so it waits until the changed choices have been counted.
  dialog.addEventListener("input", ({ target }) => {
    if (target.form?.id === "adjust") document.getElementById("go").disabled = true;
  });

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-close]")) dialog.close();
    document.querySelectorAll(".menu[open]").forEach((menu) => target.closest("summary")?.parentNode !== menu && (menu.open = false));
    target.closest("[data-dismiss]")?.closest(".notice").remove();
  });
})();
