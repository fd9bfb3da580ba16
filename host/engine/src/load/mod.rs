//! From a manifest to a pipeline, in passes that each go on past an error so as to find the rest:
//! `resolve` loads plugins and types options, `ids` names the steps, `layout` gives them addresses, and `stages`
//! compiles and configures them.

mod catalog;
mod dependencies;
mod expressions;
pub mod form;
mod ids;
mod layout;
mod loader;
mod planner;
mod reads;
mod resolve;
mod side_data;
mod stages;
mod step_type;

pub use dependencies::Dependencies;
pub use loader::{Loader, Part};
pub use planner::{plan, step_type, step_type_of, step_types};
pub use side_data::SideData;
pub use step_type::{Property, StepType};
