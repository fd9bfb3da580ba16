//! The engine's manifest, as an immutable Python object whose paths are absolute.

use std::fs::File;
use std::path::{Path, PathBuf, absolute};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use unspool_engine::manifest::{self, read_text};
use unspool_engine::output::replace_file;
use unspool_engine::{InputSettings, LoadError};
use unspool_sdk::Buffer;

use crate::from_python;

pyo3::create_exception!(unspool._native, Invalid, PyValueError, "Its arguments are the errors in words, and as JSON.");

pub fn invalid(error: LoadError) -> PyErr {
    let words = Vec::from_iter(error.diagnostics().iter().map(|error| error.summary()));
    Invalid::new_err((words.join("\n"), serde_json::json!(error.diagnostics()).to_string()))
}

#[pyclass(frozen, module = "unspool._native")]
pub struct Manifest(pub manifest::Manifest);

impl Manifest {
    fn relative_to(mut manifest: manifest::Manifest, folder: &Path) -> PyResult<Self> {
        let folder = absolute(folder.join("."))?;
        manifest.map_paths(&|path| folder.join(path).components().collect());
        Ok(Self(manifest))
    }
}

#[pymethods]
impl Manifest {
    /// From a dict with any of a manifest's keys.
    #[new]
    fn new(settings: &Bound<PyAny>) -> PyResult<Self> {
        let mut json = Buffer::default();
        from_python::write(settings, &mut json)?;
        Self::relative_to(manifest::Manifest::from_json(json.value()).map_err(invalid)?, Path::new(""))
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        Self::relative_to(manifest::Manifest::parse("manifest", text).map_err(invalid)?, Path::new(""))
    }

    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        let unreadable = |error: std::io::Error| {
            std::io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
        };
        let text = File::open(&path).and_then(read_text).map_err(unreadable)?;
        let manifest = manifest::Manifest::parse(&path.to_string_lossy(), &text).map_err(invalid)?;
        Self::relative_to(manifest, path.parent().unwrap_or(&path))
    }

    fn then(&self, later: &Self) -> Self {
        Self(self.0.clone().then(later.0.clone()))
    }

    /// Its only step, an `if`, with the steps of these as its branches.
    fn with_branches(&self, then: &Self, otherwise: &Self) -> Self {
        let mut steps = self.0.steps.clone();
        (steps[0].then, steps[0].otherwise) = (then.0.steps.clone(), otherwise.0.steps.clone());
        let mut whole = then.0.clone().then(otherwise.0.clone());
        whole.steps = steps;
        Self(whole)
    }

    #[getter]
    fn has_steps(&self) -> bool {
        !self.0.steps.is_empty()
    }

    /// Whether it has more than steps and their plugins.
    #[getter]
    fn has_settings(&self) -> bool {
        let mut settings = self.0.clone();
        (settings.steps, settings.plugins, settings.schema) = Default::default();
        settings.to_yaml() != manifest::Manifest::default().to_yaml()
    }

    #[getter]
    fn has_input(&self) -> bool {
        self.0.input.value != InputSettings::default()
    }

    #[getter]
    fn has_dead_letter_file(&self) -> bool {
        self.0.dead_letter.is_some()
    }

    /// With paths that are relative to `folder`, if that is given.
    #[pyo3(signature = (folder = None))]
    fn to_yaml(&self, folder: Option<PathBuf>) -> PyResult<String> {
        let mut manifest = self.0.clone();
        if let Some(folder) = folder {
            // `..` starts from where a folder really is.
            let (named, real) = (absolute(folder.join("."))?, folder.join(".").canonicalize()?);
            manifest.map_paths(&|path| match path.strip_prefix(&named) {
                Ok(inside) => inside.to_owned(),
                Err(_) => pathdiff::diff_paths(path, &real).unwrap_or_else(|| path.to_owned()),
            });
        }
        Ok(manifest.to_yaml())
    }

    fn write(&self, path: PathBuf) -> PyResult<()> {
        Ok(replace_file(&path, self.to_yaml(path.parent().map(Path::to_owned))?.as_bytes())?)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.get_type::<Self>().getattr("parse")?, (self.0.to_yaml(),)))
    }
}
