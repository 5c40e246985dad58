-- For retention. A turn with no attachment and no file adds nothing to any of these.
CREATE INDEX media_blob ON media (blob) WHERE blob <> '';
CREATE INDEX files_blob ON files (blob);
CREATE INDEX checkpoint_files_blob ON checkpoint_files (blob);
CREATE INDEX parts_loose ON parts (conversation, place) WHERE turn = '';
