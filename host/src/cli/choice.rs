use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// Parses one of the engine's enums, which know nothing of clap. Each choice is a value, its name and its help.
pub fn choice<T: Copy + Send + Sync>(choices: &'static [(T, &str, &str)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(_, name, help)| PossibleValue::new(name).help(help)))
        .map(|chosen| choices.iter().find(|(_, name, _)| *name == chosen).expect("clap has checked the name").0)
}
