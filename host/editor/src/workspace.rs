//! All that the page may reach, which is fixed at the start.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use parking_lot::Mutex;
use serde::Deserialize;
use unspool_engine::manifest::{Manifest, ManifestFile, Pinned, version};
use unspool_engine::trace::{Sample, SampleInput, Trace};
use unspool_engine::{Dependencies, InputFiles, InputSettings, Loader, SideData};

use crate::data::{Data, Source};
use crate::latest::Latest;

/// A sample comes from the first few files of a folder.
const WATCHED_SAMPLES: usize = 100;

const MAX_RECORDS: u64 = 100_000;

/// What the command line gave.
pub struct Settings {
    /// The manifest, which need not exist yet.
    pub manifest: PathBuf,
    /// The files and folders of data, as they were named.
    pub samples: Vec<PathBuf>,
    /// The files among and in those.
    pub sample_files: InputFiles,
    /// Files that options may name, besides those that the manifest does.
    pub side_files: Vec<PathBuf>,
    /// For the page to write into the manifest.
    pub input: InputSettings,
    /// Says where plugins are.
    pub loader: Loader,
    /// The flags that say the same to `unspool run`.
    pub plugin_flags: Vec<String>,
}

pub struct Workspace {
    pub settings: Settings,
    pub manifest: ManifestFile,
    pub data: Data,
    plugins: Vec<PathBuf>,
    side_data: SideData,
    pinned: Vec<Pinned>,
    pub previews: Latest<Arc<Preview>>,
    /// The last result that was made for the browser to fetch. It has no name on disk.
    pub download: Mutex<Option<File>>,
}

pub struct Preview {
    pub trace: Trace,
    /// The manifest's `output.columns`, if they apply to the records in focus.
    pub columns: Vec<String>,
}

/// What the page has: a manifest, saved or not, and some data to try it on.
#[derive(Deserialize)]
pub struct Draft {
    pub text: String,
    pub source: Source,
    /// The most that the sample may have.
    pub records: u64,
}

impl Draft {
    /// It only reads, whatever errors the steps have.
    pub fn without_steps(&self) -> Result<Loader> {
        Ok(Loader::from_manifest(Manifest::parse_input(&self.text)?))
    }
}

impl Workspace {
    pub fn open(settings: Settings) -> Result<Self> {
        let (manifest, data) =
            (ManifestFile::new(settings.manifest.clone()), Data::open(&settings.sample_files.paths)?);
        let text = manifest.read()?.text.unwrap_or_default();
        let mut workspace = Self {
            settings,
            manifest,
            data,
            plugins: Vec::new(),
            side_data: SideData::default(),
            pinned: Vec::new(),
            previews: Latest::default(),
            download: Mutex::default(),
        };
        workspace.plugins = workspace.loader(&text).plugin_files().into_iter().map(|(_, file)| file).collect();
        workspace.pinned = workspace.loader(&text).pinned_plugins();
        workspace.side_data = workspace.loader(&text).side_data();
        workspace.side_data.files.extend_from_slice(&workspace.settings.side_files);
        Ok(workspace)
    }

    pub fn folder(&self) -> &Path {
        self.manifest.path.parent().unwrap_or(Path::new(""))
    }

    pub fn loader(&self, text: &str) -> Loader {
        let loader = self.settings.loader.clone().with_text(text).relative_to(self.folder());
        loader.only_plugins(self.plugins.clone(), self.pinned.clone()).only_side_data(self.side_data.clone())
    }

    /// Changes when a plugin, a file that it reads or a sample does.
    pub fn files_version(&self) -> String {
        let mut files = Dependencies::default();
        let samples = self.data.files().take(WATCHED_SAMPLES);
        self.plugins
            .iter()
            .chain(&self.side_data.files)
            .map(PathBuf::as_path)
            .chain(samples)
            .for_each(|file| files.note(file));
        version(&files)
    }

    /// The draft's sample, and its size.
    pub fn sample<'a>(&self, draft: &Draft, cancel_on: &'a AtomicBool) -> Result<(SampleInput<'a>, Sample)> {
        let input = |records| anyhow::Ok(SampleInput { inputs: self.data.inputs(draft.source)?, records, cancel_on });
        let sample =
            draft.without_steps()?.with_dead_letters().load()?.sample(input(draft.records.clamp(1, MAX_RECORDS))?);
        Ok((input(sample.first.unwrap_or(u64::MAX))?, sample))
    }
}
