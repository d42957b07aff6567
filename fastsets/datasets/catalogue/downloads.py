"""Public files that can be fetched, each pinned to a commit and a checksum."""

from dataclasses import dataclass

SERVER = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Download:
    """A file in a GitHub repository."""

    repository: str
    commit: str
    path: str
    sha256: str

    def url(self, server: str = SERVER) -> str:
        """Return the file's address on GitHub, or on a mirror with the same layout."""
        return f"{server.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"


_JDA = ("AngryCarrot/JDA", "12167daf32b01a07b85fdfa3db57a42b3be7eefe")

# The keys are paths under the data folder.
DOWNLOADS = {
    "sets/demo-ETH.mat": Download(
        "GitWR/MMML",
        "054bddc65c8aa7dad18dadf34328780a1e37bddb",
        "demo-ETH.mat",
        "a7466514e40d7775984255741c082a70569c0a81fa0ed2be095222376ca285bb",
    ),
    "faces/ORL_32x32.mat": Download(
        "panji530/Deep-subspace-clustering-networks",
        "4aa83542b8832c2b4586a53aee2c351bc8faf5c0",
        "Data/ORL_32x32.mat",
        "c30cb53be2cab2da293eaeb35c1a7c16cad513fa14d0400ad5ed51f03e1ce7c8",
    ),
    "faces/YaleB_32x32.mat": Download(
        "coekgit/WGE_LRP",
        "56c7be95edb3879e43431a6c2dacd4e12cec34cf",
        "YaleB_32x32.mat",
        "3fbbda4eb781b9bb28025189677b6727706e114eb0215bbfd718f1f4fcb54b99",
    ),
    "transfer/MSRC_vs_VOC.mat": Download(
        "lqc3990/ObjectRecognitionAlgorithmsBasedOnTransferLearningAndGAN",
        "a9c8cfdf498fd8cfb78348a3d7890693e69d3c88",
        "data/MSRC_vs_VOC.mat",
        "894d241f15d1b10e847ec23e32cfa98c20bac01ad2d3b0767983923d8a7dfd81",
    ),
    "transfer/USPS_vs_MNIST.mat": Download(
        *_JDA,
        "data/USPS_vs_MNIST.mat",
        "77d2df99e2aab8a722c8d4ff7c93a92d8b29d409a065f12e972168d1089e2971",
    ),
    "transfer/COIL_1.mat": Download(
        *_JDA, "data/COIL_1.mat", "5001c5bcef8d95217d66a08bdccbcaae2bc8cd3142540ed4ec38ca0796342534"
    ),
    "transfer/amazon_SURF_L10.mat": Download(
        *_JDA,
        "data/amazon_SURF_L10.mat",
        "df32548b994e18d364c99e1f317e1fae100597259f0423a41b90f4f68187bb1f",
    ),
    "transfer/Caltech10_SURF_L10.mat": Download(
        *_JDA,
        "data/Caltech10_SURF_L10.mat",
        "4f9334c8ced489d5054de97a5fd51a61f017f3bcd1f38c9a85c6d78cb9d7bda5",
    ),
    "transfer/dslr_SURF_L10.mat": Download(
        *_JDA,
        "data/dslr_SURF_L10.mat",
        "44d673c68e1d07b837893aa74dba3b986e4a6cc3fd66f0dd357683bdef059216",
    ),
    "transfer/webcam_SURF_L10.mat": Download(
        *_JDA,
        "data/webcam_SURF_L10.mat",
        "a6a9c78b4b7181dfbb58bcfd351d4ebd737f171c31247b8884948aa156d3f700",
    ),
}
