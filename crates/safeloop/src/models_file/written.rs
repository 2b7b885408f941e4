//! A matrix as people and programs write one: as rows, as one flat list, or as one number.

use std::fmt;

use dense::Matrix;
use domain_rand::Entry;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, SeqAccess, Visitor};

use crate::files::excerpt;

/// What an entry can be read as.
pub trait Cell: From<f64> {
    fn from_text(text: &str) -> Result<Self, String> {
        let fault = |_| format!("{:?} is not a number", excerpt(text));
        text.trim().parse::<f64>().map(Self::from).map_err(fault)
    }

    fn from_null() -> Option<Self> {
        None
    }
}

impl Cell for f64 {}

/// A bound, where `null` is none.
impl Cell for Option<f64> {
    fn from_null() -> Option<Self> {
        Some(None)
    }
}

impl Cell for Entry {
    fn from_text(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Single,
    Flat(usize),
    Rows(usize, usize),
}

pub struct Written<T> {
    form: Form,
    entries: Vec<T>,
}

impl<T: Clone> Written<T> {
    /// The rows and columns. Where the brackets leave them open, there are `rows` rows if that fits.
    fn shape(&self, rows: usize) -> (usize, usize) {
        match self.form {
            Form::Rows(rows, columns) => (rows, columns),
            _ if self.entries.len() == rows => (rows, 1),
            _ => (1, self.entries.len()),
        }
    }

    pub fn height(&self) -> usize {
        self.shape(1).0
    }

    pub fn to_rows(&self, rows: usize) -> Vec<Vec<T>> {
        self.entries.chunks(self.shape(rows).1.max(1)).map(<[T]>::to_vec).collect()
    }

    /// A matrix of the gain's shape, if it fits. One number stands for every entry.
    pub fn like_gain(&self, shape: (usize, usize), value: impl Fn(T) -> f64) -> Option<Matrix> {
        let fits = self.form == Form::Single || self.shape(shape.0) == shape;
        let entries = self.entries.iter().cloned().cycle().take(shape.0 * shape.1).map(value);
        Matrix::from_vec(shape.0, shape.1, entries.collect()).filter(|_| fits)
    }
}

impl Written<f64> {
    pub fn into_matrix(self, rows: usize) -> Matrix {
        let (rows, columns) = self.shape(rows);
        Matrix::from_vec(rows, columns, self.entries).unwrap_or_default()
    }

    /// A weight: a flat list is its diagonal, and one number a multiple of the identity.
    pub fn into_weight(self, size: usize) -> Matrix {
        match self.form {
            Form::Single => &Matrix::identity(size) * self.entries[0],
            Form::Flat(length) if length == size => Matrix::diagonal(&self.entries),
            _ => self.into_matrix(size),
        }
    }
}

impl<'de, T: Cell> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut entries = Vec::new();
        Ok(Self { form: Gather(&mut entries).deserialize(deserializer)?, entries })
    }
}

/// Appends the entries of a number or a list, and tells its form.
struct Gather<'a, T>(&'a mut Vec<T>);

impl<T> Gather<'_, T> {
    fn single<E: de::Error>(self, entry: Result<T, String>) -> Result<Form, E> {
        self.0.push(entry.map_err(E::custom)?);
        Ok(Form::Single)
    }
}

impl<'de, T: Cell> DeserializeSeed<'de> for Gather<'_, T> {
    type Value = Form;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Form, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, T: Cell> Visitor<'de> for Gather<'_, T> {
    type Value = Form;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a list of rows")
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Form, E> {
        self.single(if number.is_nan() {
            Err("NaN is not a number".into())
        } else {
            Ok(number.into())
        })
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Form, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Form, E> {
        self.visit_f64(number as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Form, E> {
        self.single(T::from_text(text))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Form, E> {
        self.single(T::from_null().ok_or_else(|| "`null` is not a number".into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Form, A::Error> {
        let refuse = |fault: String| Err(de::Error::custom(fault));
        let mut whole = Form::Flat(0);
        while let Some(part) = list.next_element_seed(Gather(self.0))? {
            whole = match (whole, part) {
                (Form::Flat(length), Form::Single) => Form::Flat(length + 1),
                (Form::Flat(0), Form::Flat(columns)) => Form::Rows(1, columns),
                (Form::Rows(row, expected), Form::Flat(length)) if length != expected => {
                    return refuse(dense::Ragged { row, length, expected }.to_string());
                }
                (Form::Rows(rows, columns), Form::Flat(_)) => Form::Rows(rows + 1, columns),
                _ => return refuse("a matrix is a list of rows, each a list of numbers".into()),
            };
        }
        if whole == Form::Flat(0) { refuse("the list is empty".into()) } else { Ok(whole) }
    }
}
