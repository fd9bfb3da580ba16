//! Options whose values come from the environment: `token: !env API_TOKEN`.

use super::node::{Content, Node, Style};
use crate::diagnostic::{Code, Diagnostic, Errors, Span};
use crate::secrets::Secrets;

pub const TAG: &str = "!env";

/// `None` if `name` cannot be that of a variable.
pub fn reference(name: &str) -> Option<Content> {
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    is_name.then(|| Content::Env { name: name.to_owned(), value: None })
}

/// Gives each reference in `node` its value, still untyped. `may_read` says which variables are allowed.
pub fn look_up(node: &mut Node, may_read: impl Fn(&str) -> bool, errors: &mut Errors) {
    node.visit_mut(&mut |node| {
        let Content::Env { name, value } = &mut node.content else { return };
        let failure =
            |cause| Diagnostic::new(Code::Missing, format!("the environment variable {name} {cause}")).at(&node.span);
        let text = match std::env::var(&name) {
            _ if !may_read(name) => Err(failure("is not one of those that were named at the start")
                .help("name it in the manifest's file, and start again")),
            Ok(text) => Ok(text),
            Err(std::env::VarError::NotPresent) => Err(failure("is not set")),
            Err(std::env::VarError::NotUnicode(_)) => Err(failure("is not UTF-8")),
        };
        *value = errors.take(text).map(|text| Box::new(Node::scalar(Span::whole(name, &text), Style::Inline)));
    });
}

/// Puts the typed values in place of their references, and returns them as texts to hide.
pub fn reveal(options: &mut Node) -> Secrets {
    let mut texts = Vec::new();
    options.visit_mut(&mut |node| {
        let Content::Env { name, value: Some(value) } = &mut node.content else { return };
        texts.extend(value.span().map(|span| (name.clone(), span.text().to_owned())));
        value.visit_mut(&mut |part| {
            texts.extend(part.as_text().map(|text| (name.clone(), text.to_owned())));
            // Whoever sets the variable may not know where the manifest is.
            part.map_file(&|path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
            // An error quotes the line that it points at.
            part.span.clone_from(&node.span);
            if let Content::Map(entries) = &mut part.content {
                entries.iter_mut().for_each(|(key, _)| key.span.clone_from(&node.span));
            }
        });
        *node = (**value).clone();
    });
    Secrets::new(texts.iter().map(|(name, text)| (name.as_str(), text.as_str())))
}
