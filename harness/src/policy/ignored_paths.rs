//! The value of `review.ignore`.

use std::borrow::Cow;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! extensions {
    ($($extension:literal)*) => { &[$(Cow::Borrowed(concat!("*.", $extension))),*] };
}

/// Images, fonts, sound and video. SVG is not among them, because it is text and can hold a script.
const MEDIA: &[Cow<'static, str>] = extensions![
    "avif" "bmp" "gif" "heic" "icns" "ico" "jpeg" "jpg" "png" "tif" "tiff" "webp"
    "eot" "otf" "ttc" "ttf" "woff" "woff2"
    "aac" "flac" "m4a" "mp3" "ogg" "opus" "wav"
    "avi" "m4v" "mkv" "mov" "mp4" "mpeg" "mpg" "ogv" "webm"
];

/// Gitignore patterns. The default holds common image, font and media types.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct IgnoredPaths(Cow<'static, [Cow<'static, str>]>);

/// [`IgnoredPaths`], compiled.
pub struct PathMatcher(Gitignore);

impl Default for IgnoredPaths {
    fn default() -> Self {
        Self(Cow::Borrowed(MEDIA))
    }
}

impl FromIterator<String> for IgnoredPaths {
    fn from_iter<I: IntoIterator<Item = String>>(patterns: I) -> Self {
        Self(patterns.into_iter().map(Cow::Owned).collect())
    }
}

impl IgnoredPaths {
    /// No pattern at all.
    pub const NONE: Self = Self(Cow::Borrowed(&[]));

    /// Whether `path` has the extension of an image, a font, a sound or a video.
    pub fn is_named_like_media(path: &str) -> bool {
        let path = path.to_lowercase();
        MEDIA.iter().any(|pattern| path.ends_with(pattern.trim_start_matches('*')))
    }

    /// Compiles the patterns, or says what is wrong with one.
    pub fn matcher(&self) -> Result<PathMatcher, String> {
        let mut builder = GitignoreBuilder::new("");
        // Lowering both sides keeps `*.png` a lookup, where ignoring case would make it a regex.
        for pattern in self.0.iter() {
            builder.add_line(None, &pattern.to_lowercase()).map_err(|error| error.to_string())?;
        }
        builder.build().map(PathMatcher).map_err(|error| error.to_string())
    }
}

impl PathMatcher {
    /// Whether a pattern names this file or a folder above it.
    ///
    /// Unlike in git, `*.png` names no folder, or `icons.png/` could hide any code from review.
    pub fn matches(&self, path: &str) -> bool {
        let path = path.trim_start_matches('/').to_lowercase();
        let own = self.0.matched(&path, false);
        if !own.is_none() {
            return own.is_ignore();
        }
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        let mut patterns =
            folders.filter_map(|folder| self.0.matched(folder, true).inner().copied());
        let nearest =
            patterns.find(|pattern| pattern.is_only_dir() || !pattern.original().starts_with("*."));
        nearest.is_some_and(|pattern| !pattern.is_whitelist())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_takes_media_in_any_folder_and_case_and_no_code() {
        let matcher = IgnoredPaths::default().matcher().unwrap();
        for path in ["logo.png", "a/b/Photo.JPG", "fonts/inter.woff2"] {
            assert!(matcher.matches(path), "{path}");
        }
        for path in ["logo.svg", "clip.ts", "png", "a.png.sh", "lib.so", "icons.png/run.sh"] {
            assert!(!matcher.matches(path), "{path}");
        }
    }

    #[test]
    fn a_folder_and_an_exception_are_written_as_for_git() {
        let patterns = ["/vendor/", "*.lock", "!Cargo.lock"].map(String::from);
        let matcher = IgnoredPaths::from_iter(patterns).matcher().unwrap();
        let paths = ["vendor/a/b.c", "src/vendor/b.c", "yarn.lock", "Cargo.lock"];
        assert_eq!(paths.map(|path| matcher.matches(path)), [true, false, true, false]);
    }
}
