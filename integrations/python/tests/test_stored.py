"""What an adapter has put in a user's `store` opens for ever. The fixture is never edited."""

from pathlib import Path

from smart_compaction._conversations import Filed


def test_a_stored_entry_opens_whole():
    filed = Filed.load((Path(__file__).parent / "fixtures/store-v1.txt").read_text())
    assert (filed.number, filed.stays) == (3, True)
    assert "Never restart a shard." in filed.session.to_json()
