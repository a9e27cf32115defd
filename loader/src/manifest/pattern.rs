//! The files that a path or glob in a manifest stands for.

use glob::{MatchOptions, Pattern};

use crate::engine::ReloadInput;
use crate::path::composed;
use crate::{AssetPath, BoxError, LoadContext, io};

const WILDCARDS: [char; 3] = ['*', '?', '['];
const EXACT: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

pub(super) fn is_glob(written: &str) -> bool {
    written.contains(WILDCARDS)
}

/// In order of name. `written` is relative to the file `manifest`.
pub(super) async fn expand(
    cx: &LoadContext,
    manifest: &AssetPath,
    written: &str,
    allow_empty: bool,
) -> Result<Vec<AssetPath>, BoxError> {
    let whole = manifest.sibling(written).map_err(|error| format!("{written}: {error}"))?;
    if !is_glob(written) {
        return Ok(vec![whole]);
    }
    let task = cx.task();
    // Artists do name files `tile[1].png`, and folders too.
    if !written.contains(['*', '?']) && io::stat(task, &whole).await.is_ok() {
        return Ok(vec![whole]);
    }

    // The manifest's own folder is no pattern, whatever is in its name.
    let parts: Vec<_> = whole.as_str().split('/').collect();
    let own_folder = manifest.as_str().split('/').take(manifest.as_str().matches('/').count());
    let inherited = own_folder.zip(&parts).take_while(|(own, part)| own == *part).count();
    let mut fixed = inherited.min(parts.len() - 1);
    while fixed < parts.len() - 1 && !parts[fixed].contains(['*', '?']) {
        if is_glob(parts[fixed]) {
            let as_named = io::list(task, &parts[..=fixed].join("/"), usize::MAX).await;
            if !as_named.is_ok_and(|files| !files.is_empty()) {
                break;
            }
        }
        fixed += 1;
    }
    let (folder, rest) = (parts[..fixed].join("/"), parts[fixed..].join("/"));
    let depth = if rest.contains("**") { usize::MAX } else { parts.len() - fixed };
    let slash = if folder.is_empty() { "" } else { "/" };
    let pattern = Pattern::new(&composed(&format!("{}{slash}{rest}", Pattern::escape(&folder))))
        .map_err(|error| format!("{written} is no valid glob: {}", error.msg))?;

    task.add_reload_input(ReloadInput::Listing(folder.clone()));
    let listed = io::list(task, &folder, depth).await;
    let mut paths = listed.map_err(|error| format!("{written}: {error}"))?;
    paths.retain(|path| pattern.matches_with(&composed(path.as_str()), EXACT));
    paths.sort();
    if allow_empty || !paths.is_empty() {
        return Ok(paths);
    }

    let depth = depth.saturating_add(fixed - inherited.min(fixed));
    let nearby = io::list(task, &parts[..inherited.min(fixed)].join("/"), depth).await;
    let any_case = MatchOptions { case_sensitive: false, ..EXACT };
    let alike = nearby
        .into_iter()
        .flatten()
        .filter(|p| pattern.matches_with(&composed(p.as_str()), any_case));
    let hint = match alike.min() {
        Some(path) => format!("; letter case matters, and there is {path}"),
        None if written.contains('{') => "; braces have no meaning in a glob".into(),
        None => String::new(),
    };
    Err(format!("{written} matches no file{hint}").into())
}
