"""What became of requeued messages. Notices, the stop of a paced requeue, undos and policies all ask here."""
