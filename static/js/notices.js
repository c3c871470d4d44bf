// The notices that follow operations. Each is a live region for as long as it can change.
(() => {
  const notices = document.getElementById("notices");
  const SHOWN_FOR = 12000;
  const ended = new WeakSet();
  const dismiss = (notice) => (sessionStorage.setItem(notice.id, "dismissed"), notice.remove());

  for (const notice of notices.querySelectorAll(".notice:not(.running)")) {
    ended.add(notice);
    if (sessionStorage.getItem(notice.id)) notice.remove();
  }

  function look(notice) {
    if (notice.matches(".running")) return;
    if (!ended.has(notice)) document.dispatchEvent(new Event("qdeck:changed"));
    ended.add(notice);
    if (notice.matches(".done:not([data-live])") && !notice.querySelector(".primary, .bad")) setTimeout(() => notice.remove(), SHOWN_FOR);
  }

  notices.addEventListener("htmx:beforeSwap", ({ target, detail }) => {
    if (target !== notices || detail.isError) return;
    document.getElementById(detail.requestConfig.elt.dataset.replaces)?.remove();
  });

  notices.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== notices) return target.matches(".notice") && look(target);
    const notice = notices.lastElementChild;
    notices.querySelectorAll(`#${notice.id}`).forEach((other) => other !== notice && other.remove());
    [...notices.querySelectorAll(".notice:not(.running)")].slice(0, -3).forEach((old) => old.remove());
    look(notice);
  });

  notices.addEventListener("click", ({ target }) => target.closest("[data-dismiss]") && dismiss(target.closest(".notice")));
})();
