//! The requests for one file of a folder.

use super::RemoteFolder;
use crate::AssetPath;
use crate::source::remote::catalog::Catalog;
use crate::source::remote::fault::{Fault, FaultKind};
use crate::source::remote::http::{Part, Response};
use crate::source::remote::schedule::{Transfer, Want};
use crate::source::remote::store::Revision;

const PAGE_EXTENSIONS: [&str; 3] = ["html", "htm", "xhtml"];

impl RemoteFolder {
    /// One try of a lookup.
    pub(super) async fn learn_version(&self, transfer: &Transfer) -> Result<(), Fault> {
        let path = &transfer.wants[0].path;
        let address = self.address_of(path);
        let mut response = transfer.get(&address, Part::Headers).await?;
        if response.claims_to_be_page() && !path.has_extension(&PAGE_EXTENSIONS) {
            response = transfer.get(&address, Part::Between(0, 256)).await?;
            if response.is_encoded() {
                response = transfer.get(&address, Part::Whole).await?;
            }
            refuse_page(&mut response, path).await?;
        }
        // Only a body that has been read leaves its connection fit for the next request.
        if response.range.as_ref().is_some_and(|range| range.end <= 256) {
            while response.next().await?.is_some() {}
        }
        transfer.note_progress();
        self.learn(path, response.version.clone(), response.version.revision());
        Ok(())
    }

    /// One try. `furthest` is the most that any has had of the file.
    pub(super) async fn download(
        &self,
        transfer: &Transfer,
        want: &Want,
        furthest: &mut u64,
    ) -> Result<(), Fault> {
        let (path, lease) = (&want.path, self.downloads.store().lease(self.slot(&want.path)));
        let (mut version, mut revision) = self.file(path)?;
        let resumed = version.is_strong().then(|| lease.resume_checked(revision)).flatten();
        let resumed = resumed.filter(|writer| Some(writer.length()) < version.length);
        let part = resumed.as_ref().map_or(Part::Whole, |writer| Part::From(writer.length()));
        let mut response = transfer.get(&self.address_of(path), part).await?;
        let has_changed = response.version.differs_from(&version, true);
        if has_changed {
            version = response.version.clone();
            revision = self.learn(path, version.clone(), version.revision());
        }
        let length = response.version.length.or(version.length).filter(|_| !response.is_encoded());
        want.limits.check_file(length.unwrap_or(0)).map_err(Fault::fatal)?;
        let can_resume = version.is_strong() && length.is_some();
        let mut writer = match (response.range.as_ref().map_or(0, |range| range.start), resumed) {
            (0, _) => {
                refuse_page(&mut response, path).await?;
                // Bytes that may differ from one answer to the next share no file with any others.
                lease.write_checked(if can_resume { revision } else { Revision::unique() })?
            }
            (start, Some(writer)) if start == writer.length() && can_resume && !has_changed => {
                writer
            }
            (_, resumed) => {
                resumed.into_iter().for_each(|writer| writer.discard());
                return Err(Fault::new(FaultKind::Broken, "it has changed during its download"));
            }
        };
        want.expect(length.map_or(0, |length| length.saturating_sub(writer.length())));
        while let Some(bytes) = transfer.next(&mut response).await? {
            if let Err(error) = want.limits.check_file(writer.length() + bytes.len() as u64) {
                writer.discard();
                return Err(Fault::fatal(error));
            }
            writer.append(&bytes)?;
            if can_resume && Some(writer.length()) < length {
                writer.make_checkpoint()?;
            }
            transfer.receive(want, bytes.len());
            if writer.length() > *furthest {
                *furthest = writer.length();
                transfer.note_progress();
            }
        }
        let is_surely_whole = response.has_marked_end() && response.range.is_none();
        match length {
            _ if is_surely_whole || length == Some(writer.length()) => {}
            Some(length) if writer.length() < length => {
                return Err(Fault::new(FaultKind::Broken, "the connection closed early"));
            }
            // It may have been cut short, so a later run uses it only when offline.
            _ => revision = self.learn(path, version, None),
        }
        Ok(writer.finish(revision)?)
    }
}

pub(super) async fn refuse_page(
    response: &mut Response<'_>,
    path: &AssetPath,
) -> Result<(), Fault> {
    match !path.has_extension(&PAGE_EXTENSIONS) && response.is_page().await? {
        true => Err(Fault::page()),
        false => Ok(()),
    }
}
