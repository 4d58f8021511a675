//! URLs, as users give them and as reports name them. A report never holds a signature.

use crate::text::printable;

/// Stands where a query, or a user and a password, were left out.
const HIDDEN: &str = "…";
/// Lines to paste take a URL that has such parts from this variable of the environment.
pub const VARIABLE: &str = "URL";

/// In lower case, if the name starts with one.
pub(crate) fn scheme(name: &[u8]) -> Option<String> {
    let name = String::from_utf8_lossy(name);
    let (scheme, _) = name.trim_start().split_once("://")?;
    let is_word = scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+');
    (is_word && !scheme.is_empty()).then(|| scheme.to_lowercase())
}

/// Of any scheme, and so not a path.
pub fn is_url(name: &[u8]) -> bool {
    scheme(name).is_some()
}

pub fn is_http(name: &[u8]) -> bool {
    scheme(name).is_some_and(|it| it == "http" || it == "https")
}

/// The scheme with its `://`, the user and password, the host and path, and the query.
pub(crate) fn parts(url: &str) -> (&str, Option<&str>, &str, Option<&str>) {
    let url = url.trim();
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    // What is no port is a password that has a slash in it.
    let is_cut = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let at = if is_cut { rest.rfind('@') } else { authority.rfind('@') };
    let (user, rest) = at.map_or((None, rest), |at| (Some(&rest[..at]), &rest[at + 1..]));
    let rest = without_fragment(rest);
    let (place, query) = rest.split_once('?').map_or((rest, None), |(it, query)| (it, Some(query)));
    (scheme, user, place, query)
}

pub fn without_fragment(url: &str) -> &str {
    url.split('#').next().unwrap_or_default()
}

/// The name that a file goes by. A path stays as it is.
pub fn concealed(name: &str) -> String {
    if !is_url(name.as_bytes()) {
        return name.into();
    }
    let (scheme, user, place, query) = parts(name);
    let user = user.map(|_| format!("{HIDDEN}@")).unwrap_or_default();
    let query = query.map(|_| format!("?{HIDDEN}")).unwrap_or_default();
    format!("{scheme}{user}{place}{query}")
}

/// Whether [`concealed`] has left something out of this name.
pub fn is_concealed(name: &[u8]) -> bool {
    let text = String::from_utf8_lossy(name);
    let (_, user, _, query) = parts(&text);
    is_url(name) && [user, query].contains(&Some(HIDDEN))
}

pub fn has_password(url: &str) -> bool {
    parts(url).1.is_some()
}

/// `text`, less the secret parts of the URL in `argument`, however it quotes them.
pub fn concealed_in(text: &str, argument: &str) -> String {
    if !argument.contains("://") {
        return text.into();
    }
    let (_, user, _, query) = parts(argument);
    let user = user.map(|it| (format!("{it}@"), format!("{HIDDEN}@")));
    let query = query.map(|it| (format!("?{it}"), format!("?{HIDDEN}")));
    let mut secrets = Vec::from_iter(user.into_iter().chain(query).filter(|it| it.0.len() > 1));
    // One may hold the other, and would not be found once that had been replaced.
    secrets.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(text.into(), |text, (secret, mark)| {
        text.replace(&secret, &mark).replace(&*printable(&secret), &mark)
    })
}

/// A plain name for a download of it.
pub fn file_name(url: &str) -> String {
    let leaf = parts(url).2.trim_end_matches('/').split('/').skip(1).last().unwrap_or_default();
    let is_plain = |it: &char| it.is_alphanumeric() || "._-+".contains(*it);
    let leaf: String = leaf.chars().map(|it| Some(it).filter(is_plain).unwrap_or('_')).collect();
    Some(leaf.trim_start_matches(['.', '-']))
        .filter(|it| !it.is_empty())
        .unwrap_or("file.h5")
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_no_query_password_or_fragment() {
        for (given, shown) in [
            ("https://h/a.h5?X-Amz-Signature=s&b=c@d", "https://h/a.h5?…"),
            ("HTTP://me:p@ss@h:80/a@b.h5#mode=bytes", "HTTP://…@h:80/a@b.h5"),
            ("https://key:se/cr?et@h/a.h5?s", "https://…@h/a.h5?…"),
            (" http://[::1]:80/a@b.h5\n", "http://[::1]:80/a@b.h5"),
            ("s3://key:secret@bucket/a.h5", "s3://…@bucket/a.h5"),
            ("what?/a://b?.h5", "what?/a://b?.h5"),
        ] {
            assert_eq!(concealed(given), shown);
            assert_eq!(is_concealed(shown.as_bytes()), shown.contains(HIDDEN));
        }
    }

    #[test]
    fn a_message_loses_the_secrets_of_an_argument() {
        let text =
            concealed_in("'https://me:pw@h/a?sig=1': what?", "--trace=https://me:pw@h/a?sig=1");
        assert_eq!(text, "'https://…@h/a?…': what?");
        let repeats_its_user = "https://me@h/a?from=me@h&sig=1";
        assert_eq!(concealed_in(repeats_its_user, repeats_its_user), "https://…@h/a?…");
    }

    #[test]
    fn a_download_gets_a_name_in_the_working_folder() {
        let urls = ["https://h/a/b%20c.nc?…", "https://h", "https://h/a/..", "https://h/download/"];
        assert_eq!(urls.map(file_name), ["b_20c.nc", "file.h5", "file.h5", "download"]);
    }
}
