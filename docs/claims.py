"""The main claims of Zhang's thesis. Each comparison is an experiment, a cell, and the cell that it should beat."""

LARGE = "caltech101", "scenes15"
ALL = *LARGE, "graz02"
SPM, PHOG = "Spatial Pyramid Matching (SPM)", "PHoG (chi2 kernel)"

CLAIMS = {
    "Patterns beat single keypoints": [
        (f"{data}_keypoints", ("chi2", size), ("chi2", "K=1")) for data in LARGE for size in ("K=2", "K=3")
    ],
    "Chi-squared is the best distance": [
        (f"{data}_keypoints", ("chi2", "K=2"), (other, "K=2")) for data in LARGE for other in ("L2", "KL")
    ],
    "Regions help PHoG": [
        ("voc2008_roi", ("Algorithm D", ""), ("No ROI", "")),
        *((f"{data}_framework", (PHOG, "ROI Image"), (PHOG, "Original Image")) for data in (*ALL, "voc2008")),
    ],
    "Pairs beat SPM": [
        *(
            (f"{data}_pairs_shapes", (f"Pairs Frequency + SPM, M={size}", ""), ("SPM, M=200", ""))
            for data in ALL
            for size in (200, 400)
        ),
        *((f"{data}_fair", ("SPM + Pairs", ""), ("SPM", "")) for data in LARGE),
    ],
    "Log-polar beats SPM": [
        ("caltech101_logpolar", ("Single Log-Polar Histogram", ""), (SPM, "")),
        *(
            (f"{data}_logpolar", (f"Multi-Scaled Log-Polar {kind}", ""), (SPM, ""))
            for data in ALL
            for kind in ("Shapes", "Histogram")
        ),
        *((f"{data}_fair", ("Multi-scaled log-polar", ""), ("SPM", "")) for data in LARGE),
    ],
}
