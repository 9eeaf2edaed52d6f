/* global SwaggerUIBundle */
const domNode = document.getElementById("api");

/** The cookie is read each time, since logging in from another tab changes it. */
function addCsrfToken(request) {
  const cookies = new Map(document.cookie.split("; ").map((cookie) => cookie.split("=")));
  request.headers["X-CSRFToken"] = cookies.get(domNode.dataset.csrfCookie) ?? "";
  return request;
}

// Swagger UI has dark colours of its own, behind this class.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", darkScheme.matches);
darkScheme.addEventListener("change", followScheme);
followScheme();

/** Swagger UI's own layout has a title and a `main` element, and the page has both already. */
function layOutRoutes({ React }) {
  const Routes = ({ getComponent, specSelectors }) => {
    const parts = specSelectors.specStr() ? ["SvgAssets", "AuthorizeBtnContainer", "operations", "Models"] : ["errors"];
    return React.createElement("div", { className: "swagger-ui" }, ...parts.map((name) => React.createElement(getComponent(name, true))));
  };
  return { components: { Routes } };
}

SwaggerUIBundle({
  plugins: [layOutRoutes],
  layout: "Routes",
  url: domNode.dataset.schemaUrl,
  domNode,
  requestInterceptor: addCsrfToken,
  showMutatedRequest: false,
  // By default it would send the schema's address to an outside validator.
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
});
