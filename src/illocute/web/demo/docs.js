// In a file of its own, since the guards allow no inline script.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", tryItOutEnabled: true, validatorUrl: null });
