package io.keelson.authority.election;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.step.VolumeState;
import java.util.ArrayList;
import java.util.List;

/// The voters' answers to the present epoch, and who may be named on them (A2, A6, A10).
public final class Ballot {
    public record Answer(Member voter, String incarnation, Position position, boolean doubtful) {}

    private final List<Answer> answers = new ArrayList<>();
    private final List<Member> silent = new ArrayList<>();
    private final int fenceQuorum;

    public Ballot(VolumeState volume) {
        fenceQuorum = volume.authority().fenceQuorum();
        for (Member voter : volume.votingMembers()) {
            ReplicaReport report = volume.readyReport(voter).orElse(null);
            if (report != null && report.promisedEpoch() == volume.epoch() && report.position() != null) {
                boolean doubtful = report.tornTail() || volume.memory().moved().contains(voter.replica());
                answers.add(new Answer(voter, report.incarnation(), report.position(), doubtful));
            } else if (!volume.lost(voter) || MovedDisks.isElsewhere(volume, voter)) {
                silent.add(voter);
            }
        }
    }

    /// The voters that may still answer. One whose store is lost has answered, and gives no position.
    public List<Member> silent() {
        return silent;
    }

    /// The voters that hold every committed record.
    public List<Answer> eligible() {
        return answers.stream().filter(this::holdsEveryCommit).toList();
    }

    private boolean holdsEveryCommit(Answer candidate) {
        List<Answer> notAhead = answers.stream()
                .filter(answer -> answer.position().compareTo(candidate.position()) <= 0)
                .toList();
        if (notAhead.stream().filter(answer -> !answer.doubtful()).count() >= fenceQuorum) {
            return true;
        }
        // A torn tail may have hidden a commit, and a disk that has moved may be an old copy. So they count only when
        // no voter is left that could know better. Lost stores never make up the quorum: the only copies of a commit
        // may have been on them.
        return silent.isEmpty() && notAhead.size() == answers.size() && answers.size() >= fenceQuorum;
    }
}
