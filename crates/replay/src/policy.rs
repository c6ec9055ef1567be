//! Content security policies.

/// The same policies, except that they let WebAssembly compile. Outside Firefox the probe runs in the
/// page's own world, and so needs this.
///
/// ```
/// assert_eq!(
///     replay::allow_wasm("default-src 'none'; img-src *, script-src 'self'"),
///     "default-src 'wasm-unsafe-eval'; img-src *, script-src 'self' 'wasm-unsafe-eval'",
/// );
/// ```
pub fn allow_wasm(policies: &str) -> String {
    let relax = |directive: &str| {
        let name = directive.split_ascii_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        match name.as_str() {
            "script-src" | "default-src" => {
                format!("{} 'wasm-unsafe-eval'", directive.replace(" 'none'", ""))
            }
            _ => directive.to_owned(),
        }
    };
    let policies = policies.split(',').map(|policy| Vec::from_iter(policy.split(';').map(relax)).join(";"));
    Vec::from_iter(policies).join(",")
}
