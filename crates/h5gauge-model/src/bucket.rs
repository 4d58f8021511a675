//! Addresses in object stores, which h5gauge does not fetch itself.

use crate::url::{parts, scheme};

/// What to give in place of a URL that is not http(s), as a sentence without its stop.
pub fn way_to_https(url: &str) -> String {
    let (_, _, place, _) = parts(url);
    let (bucket, key) = place.split_once('/').unwrap_or((place, "KEY"));
    let quoted = |scheme: &str| crate::quote::quoted(&format!("{scheme}://{bucket}/{key}"));
    let (public, signing) = match scheme(url.as_bytes()).unwrap_or_default().as_str() {
        "s3" | "s3a" => (
            format!("https://{bucket}.s3.amazonaws.com/{key}"),
            format!("aws s3 presign {}", quoted("s3")),
        ),
        "gs" | "gcs" => (
            format!("https://storage.googleapis.com/{bucket}/{key}"),
            format!("gcloud storage sign-url {}", quoted("gs")),
        ),
        "az" | "abfs" | "abfss" | "wasb" | "wasbs" => (
            "https://ACCOUNT.blob.core.windows.net/CONTAINER/BLOB".into(),
            "az storage blob generate-sas --full-uri".into(),
        ),
        "file" => return "Give the file's path".into(),
        _ => return "Give an https address of the file, or download it".into(),
    };
    format!("If the object is public, give {public}; otherwise the address that `{signing}` prints")
}
