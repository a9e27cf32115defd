//! A lookup that also fetches the start of a file, which for most is all of it. A request costs a browser
//! milliseconds, and its default source is a folder.

use super::RemoteFolder;
use super::fetch::refuse_page;
use crate::source::remote::catalog::Catalog;
use crate::source::remote::fault::Fault;
use crate::source::remote::http::Part;
use crate::source::remote::schedule::Transfer;
use crate::source::remote::store::Revision;

const MOST_BYTES: u64 = 64 << 10;
/// A range is never sent compressed, and these lose nothing by that.
const COMPRESSED: [&str; 11] =
    ["png", "jpg", "jpeg", "webp", "gif", "ogg", "oga", "opus", "mp3", "m4a", "flac"];

impl RemoteFolder {
    pub(super) fn can_fetch_in_lookup(&self, transfer: &Transfer) -> bool {
        let want = &transfer.wants[0];
        self.server.address.is_of_page()
            && want.path.has_extension(&COMPRESSED)
            && want.leads_to_read()
    }

    /// One try.
    pub(super) async fn fetch_first_bytes(&self, transfer: &Transfer) -> Result<(), Fault> {
        let (want, mut bytes) = (&transfer.wants[0], Vec::new());
        let address = self.address_of(&want.path);
        let mut response = transfer.get(&address, Part::Between(0, MOST_BYTES)).await?;
        if response.is_encoded() {
            return self.learn_version(transfer).await;
        }
        refuse_page(&mut response, &want.path).await?;
        let version = response.version.clone();
        // A server that ignores the range sends the whole file, which the bar has to know of first.
        let coming = match &response.range {
            Some(range) => Some(range.end).filter(|_| range.start == 0),
            None => version.length,
        };
        if let Some(coming @ ..=MOST_BYTES) = coming {
            want.expect(coming);
            while let Some(piece) = transfer.next(&mut response).await? {
                transfer.receive(want, piece.len());
                bytes.extend_from_slice(&piece);
            }
        }
        transfer.note_progress();

        let revision = self.learn(&want.path, version.clone(), version.revision());
        let lease = self.downloads.store().lease(self.slot(&want.path));
        if version.length == Some(bytes.len() as u64) {
            let mut writer = lease.write_checked(Revision::unique())?;
            writer.append(&bytes)?;
            writer.finish(revision)?;
        } else if version.is_strong() && !bytes.is_empty() {
            let mut writer = lease.write_checked(revision)?;
            writer.append(&bytes)?;
            writer.make_checkpoint()?;
        }
        Ok(())
    }
}
