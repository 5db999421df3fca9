//! The files of `lib/files.ts`.

use fansim::api;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Files;
    #[wasm_bindgen(method, catch)]
    fn open(this: &Files, path: &str) -> Result<Reader, Failure>;
    #[wasm_bindgen(method, catch, js_name = realPath)]
    fn real_path(this: &Files, path: &str) -> Result<String, Failure>;
    #[wasm_bindgen(method, catch)]
    fn create(this: &Files, path: &str, text: &str) -> Result<(), Failure>;
    #[wasm_bindgen(method, catch, js_name = prepareToReplace)]
    fn prepare_to_replace(this: &Files, path: &str) -> Result<String, Failure>;
    #[wasm_bindgen(method, catch)]
    fn replace(this: &Files, path: &str, text: &str) -> Result<(), Failure>;

    type Reader;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Reader, buffer: &mut [u8]) -> Result<usize, Failure>;
    #[wasm_bindgen(method)]
    fn close(this: &Reader);

    type Failure;
    #[wasm_bindgen(method, getter)]
    fn code(this: &Failure) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Failure) -> String;
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        let is_missing = failure.code().as_deref() == Some("ENOENT");
        Self::new(if is_missing { io::ErrorKind::NotFound } else { io::ErrorKind::Other }, failure.message())
    }
}

struct Opened(Reader);

impl Read for Opened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(buffer)?)
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl api::Files for Files {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(Opened(self.open(&path.to_string_lossy())?)))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.real_path(&path.to_string_lossy())?.into())
    }

    fn create(&self, path: &Path, text: &str) -> io::Result<()> {
        Ok(self.create(&path.to_string_lossy(), text)?)
    }

    fn prepare_to_replace(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.prepare_to_replace(&path.to_string_lossy())?.into())
    }

    fn replace(&self, path: &Path, text: &dyn Fn() -> io::Result<String>) -> io::Result<()> {
        Ok(self.replace(&path.to_string_lossy(), &text()?)?)
    }
}
