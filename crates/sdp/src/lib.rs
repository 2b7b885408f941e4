//! Matrix variables and linear matrix inequalities, solved by Clarabel.
